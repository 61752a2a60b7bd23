use hopline_tests::fake_kv::KvServer;
use hopline_tests::{Origin, error_of, visit};

use super::URL;

#[tokio::test(flavor = "multi_thread")]
async fn a_restore_issues_no_code_twice_and_leaves_later_links_in_kv() {
    let kv = KvServer::start().await;
    let settings =
        [("HOPLINE_KV_URL", &*kv.url), ("HOPLINE_KV_LAG_SECONDS", "0"), ("HOPLINE_KV_CHECK_SECONDS", "1")];
    let mut origin = Origin::on_sqlite(&settings).await;
    let api = origin.api.clone();
    let saved = api.shorten(URL).await;
    let minting = tokio::spawn(async move { api.mint_many(3_000).await });
    let mut backup = origin.command(&["backup", "monday.db"]);
    tokio::task::spawn_blocking(move || hopline_tests::stdout_of(&mut backup)).await.unwrap();
    let mut issued = minting.await.unwrap();
    issued.extend(origin.api.mint_many(5).await);
    let later = issued.last().unwrap().clone();
    origin.api.published(&later).await;

    assert!(error_of(&mut origin.command(&["backup", "monday.db"])).contains("exists"));
    assert!(error_of(&mut origin.command(&["restore", "monday.db"])).contains("stop the server"));
    origin.process.kill();
    std::fs::write(origin.folder.path().join("notes.txt"), "no store").unwrap();
    assert!(error_of(&mut origin.command(&["restore", "notes.txt"])).contains("not a whole Hopline store"));

    assert!(origin.run(&["restore", "monday.db"]).contains("former store is kept"));
    for _ in 0..2 {
        origin.restart().await;
        assert_eq!(
            (visit(&origin.url, &saved).await.status, visit(&origin.url, &later).await.status),
            (302, 404)
        );
        let fresh = origin.api.mint_many(3_000).await;
        assert!(fresh.iter().all(|code| !issued.contains(code)));
        issued.extend(fresh);
        origin.process.kill();
        std::fs::remove_file(origin.folder.path().join("hopline.db")).unwrap();
        origin.run(&["restore", "monday.db"]);
    }
    let verified = origin.command(&["kv", "verify", "--repair"]).output().unwrap();
    assert!(String::from_utf8_lossy(&verified.stderr).contains("keys that are no link's"), "{verified:?}");
    assert!(kv.value(&later).is_some());
}

#[tokio::test]
async fn after_a_lossy_failover_skip_codes_keeps_lost_codes_from_being_given_again() {
    let mut origin = Origin::start(&[]).await;
    let store = origin.store().await;
    let before: serde_json::Value = store.document("codes").await.unwrap();
    let lost = origin.api.mint_many(5).await;
    origin.process.kill();
    store.run(hopline_store::sql!("DELETE FROM links")).await.unwrap();
    store.update_document("codes", |counter| *counter = before).await.unwrap();

    origin.run(&["skip-codes"]);
    origin.restart().await;
    assert!(origin.api.mint_many(5).await.iter().all(|code| !lost.contains(code)));
}
