use hopline_tests::fake_kv::KvServer;
use hopline_tests::{Origin, Workerd, eventually, visit};
use serde_json::json;

use super::backfill::load_clicks;
use super::{origin_with_unpublished_links, run, status_of};

#[tokio::test]
async fn a_mirror_that_is_down_holds_no_other_back_and_status_says_so() {
    let (up, down) = tokio::join!(KvServer::start(), KvServer::start());
    down.kv().down = true;
    down.require_token("second");
    let origin = Origin::start(&[
        ("HOPLINE_KV_URL", &format!("{},{}", up.url, down.url)),
        ("HOPLINE_KV_TOKEN", "first,second"),
    ])
    .await;
    let codes = origin.api.mint_many(3).await;
    eventually("the working mirror has them", async || up.key_count() == 3).await;
    eventually("the other has failed", async || status_of(&origin, &down)["state"] == "retrying").await;

    origin.api.get("kv/status").await.problem(403, "insufficient_scope");
    let status = origin.api_for("operator", "admin").get("kv/status").await.expect(200);
    let status =
        status["namespaces"].as_array().unwrap().iter().find(|namespace| namespace["id"] == down.id).unwrap();
    assert_eq!(
        (&status["queueDepth"], &status["oldestPendingChangeAt"]),
        (&json!(3), &origin.api.link(&codes[0]).await["createdAt"])
    );
    assert!(
        status["lastError"]["message"].as_str().unwrap().contains("502")
            && status["budget"]["callsLeft"].as_u64() > Some(0)
    );
    assert_eq!(origin.api.link(&codes[0]).await["edge"], "pending");

    down.kv().down = false;
    origin.api.published(&codes[0]).await;
    assert_eq!(up.kv().values, down.kv().values);
}

#[tokio::test]
async fn a_bad_token_pauses_publishing_and_loses_nothing() {
    let kv = KvServer::start().await;
    kv.require_token("rotated");
    let mut origin = Origin::start(&[("HOPLINE_KV_URL", &kv.url), ("HOPLINE_KV_TOKEN", "revoked")]).await;
    let code = origin.api.shorten("https://example.com/").await;
    eventually("publishing pauses", async || status_of(&origin, &kv)["state"] == "paused").await;
    let (success, output) = run(&origin, &["kv", "verify"]).await;
    assert!(
        !success && output.contains("HOPLINE_KV_TOKEN") && !origin.process.log().contains("revoked"),
        "{output}"
    );

    origin.process.terminate().await;
    assert_eq!(status_of(&origin, &kv)["state"], "unattended");
    origin.set("HOPLINE_KV_TOKEN", "rotated");
    origin.restart().await;
    origin.api.published(&code).await;
}

#[tokio::test]
async fn hot_publishes_only_clicked_links_and_keeps_them_current() {
    let (kv, (mut origin, codes)) = tokio::join!(KvServer::start(), origin_with_unpublished_links(10));
    load_clicks(&origin, &[&codes[3], &codes[4], &codes[5]]);
    for (variable, value) in
        [("HOPLINE_KV_URL", kv.url.as_str()), ("HOPLINE_PUBLISH", "hot"), ("HOPLINE_KV_HOT_KEYS", "2")]
    {
        origin.set(variable, value);
    }
    origin.restart().await;
    origin.api.published(&codes[3]).await;
    assert_eq!(
        origin.api.post("shorten", json!({ "longUrl": "https://example.com/" })).await.expect(201)["edge"],
        "none"
    );
    for code in [&codes[5], &codes[4]] {
        origin.api.delete(code).await;
    }
    origin.api.published(&codes[4]).await;
    assert_eq!((kv.key_count(), kv.value(&codes[4]).unwrap().contains("gone")), (2, true));
    assert_eq!(status_of(&origin, &kv)["budget"]["writesLeft"], 997);
    assert!(run(&origin, &["kv", "verify"]).await.0);

    load_clicks(&origin, &[&codes[3]]);
    origin.process.terminate().await;
    origin.restart().await;
    eventually("the cold link leaves", async || kv.kv().values.keys().eq([&codes[3]])).await;
}

#[tokio::test]
async fn the_shed_switch_turns_away_a_share_of_misses_and_nothing_else() {
    let (kv, (origin, codes)) = tokio::join!(KvServer::start(), origin_with_unpublished_links(2));
    kv.kv().values.insert("hit".into(), r#"{"v":1,"url":"https://example.com/"}"#.into());
    kv.kv().values.insert(codes[1].clone(), r#"{"v":1,"origin":true}"#.into());
    let all = Workerd::edge(&origin.url, &kv, &[("SHED_PERCENT", "100")]).await;
    let shed = visit(&all.url, &codes[0]).await;
    assert_eq!((shed.status, shed.header("retry-after")), (503, "5"));
    for (path, status) in [("hit", 302), (&codes[1], 302), ("-/health", 200)] {
        assert_eq!(visit(&all.url, path).await.status, status, "{path}");
    }

    let some = Workerd::edge(&origin.url, &kv, &[("SHED_PERCENT", "25")]).await;
    let mut turned_away = 0;
    for _ in 0..400 {
        turned_away += usize::from(visit(&some.url, &codes[0]).await.status == 503);
    }
    // Nearly six standard deviations each way.
    assert!((50..=150).contains(&turned_away), "{turned_away} of 400");
}
