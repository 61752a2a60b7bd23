//! Importing beside a running service, more than once, and proving the result.

use std::time::Duration;

use hopline_tests::fake_kv::KvServer;
use hopline_tests::{Process, eventually};
use serde_json::json;

use super::*;

fn numbered_rows(count: usize) -> String {
    let rows = (0..count).map(|number| format!("c{number},https://example.com/{number},3\n"));
    format!("code,url,clicks\n{}", rows.collect::<String>())
}

#[tokio::test]
async fn importing_again_undoes_no_edit_and_no_delete_even_for_rows_without_a_code() {
    let origin = Origin::start(&[]).await;
    assert_eq!(counts(&import(&origin, &[&sample("urls.txt")])), [3, 0, 0]);
    let links = exported(&origin);
    assert!(links.iter().any(|link| link["longUrl"] == "https://example.com/a,b"));
    origin.api.delete(links[0]["shortCode"].as_str().unwrap()).await;
    origin
        .api
        .edit(links[1]["shortCode"].as_str().unwrap(), json!({ "longUrl": "https://example.org/" }))
        .await
        .expect(200);
    let before = exported(&origin);
    assert_eq!(before[0]["status"], "deleted");
    assert_eq!(counts(&import(&origin, &[&sample("urls.txt")])), [0, 3, 0]);
    assert_eq!(exported(&origin), before);
}

#[tokio::test]
async fn an_import_that_was_killed_finishes_when_run_again() {
    const ROWS: usize = 13_000;
    let origin = Origin::start(&[]).await;
    save(&origin, "links.csv", numbered_rows(ROWS));
    let (store, mut first) =
        (origin.store().await, Process::spawn(&mut origin.command(&["import", "links.csv"])));
    eventually("some links are in", async || store.link_count().await.unwrap() > 0).await;
    first.kill();
    let [created, unchanged, rejected] = counts(&import(&origin, &["links.csv"]));
    assert!(unchanged > 0 && created + unchanged == ROWS as u64 && rejected == 0);
    let links = exported(&origin);
    assert_eq!(links.len(), ROWS);
    assert!(links.iter().all(|link| link["clicks"] == 3));
}

#[tokio::test]
async fn imported_links_are_published_behind_a_later_live_change() {
    const ROWS: usize = 3_000;
    let kv = KvServer::with_latency(Duration::from_millis(10)).await;
    let mut origin = Origin::start(&[("HOPLINE_KV_URL", &kv.url)]).await;
    origin.process.terminate().await;
    save(&origin, "links.csv", numbered_rows(ROWS));
    import(&origin, &["links.csv"]);
    origin.run(&["shorten", "https://example.com/", "--alias", "live-one"]);
    origin.restart().await;
    eventually("all are published", async || kv.key_count() == ROWS + 1).await;
    let batch = kv.kv().writes.iter().position(|keys| keys == &["live-one"]);
    assert!(batch.is_some_and(|batch| batch <= 1), "{batch:?}");
}

#[tokio::test]
async fn a_check_visits_every_row_counts_no_click_and_names_what_differs() {
    let origin = Origin::start(&[]).await;
    origin.run(&["domain", "set", "go.example.org"]);
    let rows = "link,url,status,max clicks\na,https://example.com/a,,\ngo.example.org/a,https://example.com/b,,\n,https://example.com/c,,\n\
                off,https://example.com/d,paused,\nonce,https://example.com/e,,1\n";
    save(&origin, "links.csv", rows);
    let check = || import(&origin, &["links.csv", "--check", &origin.url]);
    assert_eq!(check()["failed"], 4);
    assert_eq!(counts(&import(&origin, &["links.csv"])), [5, 0, 0]);
    assert_eq!(check(), json!({ "rows": 5, "failed": 0, "failures": [] }));
    assert_eq!(origin.api.link("once").await["clicksLeft"], 1);
    origin.api.edit("a", json!({ "longUrl": "https://example.com/moved" })).await.expect(200);
    assert_eq!(check()["failed"], 1);
    assert!(saved(&origin, "links.failed.csv").contains("answers 302 to https://example.com/moved"));
}
