use std::cell::{Cell, RefCell};

use hopline_store::now;
use hopline_tests::fake_kv::KvServer;
use hopline_tests::logs::{click, ndjson};
use hopline_tests::{Origin, Process, Workerd, eventually, visit};
use serde_json::{Value, json};

use super::{origin_with_unpublished_links, run, status_of, succeed};

/// Makes each link hotter than the next.
pub fn load_clicks(origin: &Origin, hottest_first: &[&String]) {
    let clicks = hottest_first
        .iter()
        .rev()
        .zip(1..)
        .flat_map(|(code, count)| vec![click(code, now() - 60_000); count]);
    std::fs::write(origin.folder.path().join("clicks.log"), ndjson(&clicks.collect::<Vec<_>>())).unwrap();
    origin.run(&["clicks", "load", "clicks.log"]);
}

#[tokio::test]
async fn a_backfill_is_estimated_and_resumes_after_kill_9_with_no_server() {
    let (kv, (mut origin, _)) = tokio::join!(KvServer::start(), origin_with_unpublished_links(300));
    origin.process.terminate().await;
    assert!(run(&origin, &["kv", "backfill"]).await.1.contains("HOPLINE_KV_URL"));
    origin.set("HOPLINE_KV_URL", &kv.url);

    let estimate: Value =
        serde_json::from_str(&origin.run(&["kv", "backfill", "--dry-run", "--rate", "50", "--json"]))
            .unwrap();
    assert_eq!(estimate["estimate"], json!({ "keys": 300, "apiCalls": 6, "seconds": 6, "dollars": 0.0015 }));
    assert!(status_of(&origin, &kv).is_null() && kv.kv().writes.is_empty(), "a dry run changes nothing");

    let mut first = Process::spawn(&mut origin.command(&["kv", "backfill", "--rate", "50"]));
    eventually("some are written", async || kv.key_count() >= 100).await;
    first.kill();
    assert!(kv.key_count() < 300 && status_of(&origin, &kv)["backfill"]["total"] == 300);
    assert!(succeed(&origin, &["kv", "backfill"]).await.contains("resuming"));
    assert_eq!(kv.key_count(), 300);
    assert!(kv.kv().writes.concat().len() <= 350, "only the batch under way is written again");
}

#[tokio::test]
async fn top_writes_the_hottest_first_through_the_running_server() {
    let (kv, (mut origin, codes)) = tokio::join!(KvServer::start(), origin_with_unpublished_links(20));
    load_clicks(&origin, &[&codes[7], &codes[2], &codes[11], &codes[5]]);
    origin.set("HOPLINE_KV_URL", &kv.url);
    origin.restart().await;
    assert!(origin.process.log().contains("`hopline kv backfill` publishes the earlier links"));
    succeed(&origin, &["kv", "backfill", "--top", "3"]).await;
    assert_eq!(kv.kv().writes.concat(), [7, 2, 11].map(|link| codes[link].clone()));
    assert_eq!(origin.api.link(&codes[7]).await["edge"], "published");
    assert_eq!(origin.api.link(&codes[5]).await["edge"], "none");
}

/// The steps of "A lost namespace" in docs/kv.md.
#[tokio::test]
async fn every_link_redirects_while_a_lost_namespace_is_replaced() {
    let (lost, new) = tokio::join!(KvServer::start(), KvServer::start());
    let settings = [("HOPLINE_KV_URL", lost.url.as_str()), ("HOPLINE_KV_LAG_SECONDS", "0")];
    let mut origin = Origin::start(&settings).await;
    let codes = origin.api.mint_many(200).await;
    eventually("all are published", async || lost.key_count() == 200).await;
    let uncached = [crate::stack::UNCACHED];
    let (old_edge, new_edge) = tokio::join!(
        Workerd::edge(&origin.url, &lost, &uncached),
        Workerd::edge(&origin.url, &new, &uncached)
    );
    let (edge_url, finished) = (RefCell::new(old_edge.url.clone()), Cell::new(false));

    let visit_throughout = async {
        for (number, code) in codes.iter().enumerate().cycle().take(1_000_000).take_while(|_| !finished.get())
        {
            let url = edge_url.borrow().clone();
            assert_eq!(visit(&url, code).await.header("location"), format!("https://example.com/{number}"));
        }
    };
    let follow_the_runbook = async {
        lost.kv().deleted = true;
        let minted_meanwhile = origin.api.shorten("https://example.com/meanwhile").await;
        eventually("publishing pauses", async || status_of(&origin, &lost)["state"] == "paused").await;
        assert!(origin.run(&["kv", "status"]).contains("the namespace does not exist"));

        origin.set("HOPLINE_KV_URL", &new.url);
        succeed(&origin, &["kv", "backfill"]).await;
        edge_url.replace(new_edge.url.clone());
        eventually("visits come from the new namespace", async || new.kv().reads.len() > 20).await;
        origin.process.terminate().await;
        origin.restart().await;
        assert!(origin.process.log().contains(&format!("hopline kv forget {}", lost.id)));
        assert!(succeed(&origin, &["kv", "verify"]).await.contains("checked 201 keys"));
        assert_eq!(origin.api.link(&minted_meanwhile).await["edge"], "published");
        assert!(!run(&origin, &["kv", "forget", &new.id]).await.0);
        succeed(&origin, &["kv", "forget", &lost.id]).await;
        assert!(status_of(&origin, &lost).is_null());
        finished.set(true);
    };
    tokio::join!(visit_throughout, follow_the_runbook);
}

#[tokio::test]
async fn a_backfill_can_be_cancelled_and_ends_although_links_keep_coming() {
    let slow = KvServer::with_latency(std::time::Duration::from_millis(300));
    let (kv, (mut origin, _)) = tokio::join!(slow, origin_with_unpublished_links(200));
    origin.set("HOPLINE_KV_URL", &kv.url);
    kv.kv().deleted = true;
    assert!(!run(&origin, &["kv", "backfill"]).await.0 && status_of(&origin, &kv).is_null());
    kv.kv().deleted = false;
    origin.restart().await;
    assert!(
        run(&origin, &["kv", "backfill", "--publish", "hot"])
            .await
            .1
            .contains("differs from what the server uses")
    );

    let mut cancelled = Process::spawn(&mut origin.command(&["kv", "backfill", "--rate", "5"]));
    eventually("some are written", async || kv.key_count() > 0).await;
    succeed(&origin, &["kv", "backfill", "--cancel"]).await;
    assert!(!cancelled.exit_status().await.success() && kv.key_count() < 100);

    let keep_minting = async {
        for _ in 0..50_000 {
            origin.api.shorten("https://example.com/").await;
        }
    };
    tokio::select! {
        output = succeed(&origin, &["kv", "backfill"]) => assert!(output.contains("backfilled")),
        () = keep_minting => panic!("the backfill outlasted the minting"),
    }
}
