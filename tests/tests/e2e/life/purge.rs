use hopline_store::{DAY, now};
use hopline_tests::logs::{click, ndjson};
use hopline_tests::{Origin, eventually, visit};
use serde_json::json;

use super::{URL, age};
use crate::clicks::load;
use crate::stack::Stack;

#[tokio::test]
async fn ended_links_lose_their_destination_after_the_grace_period() {
    let Stack { origin, kv, .. } = Stack::start(&[("HOPLINE_JOBS", "off")], &[]).await;
    let api = &origin.api;
    let [deleted, expired, with_fallback, extended] = api.mint_many(4).await.try_into().unwrap();
    api.delete(&deleted).await;
    api.edit(&with_fallback, json!({ "expiredUrl": URL })).await.expect(200);
    for code in [&expired, &with_fallback, &extended] {
        api.edit(code, json!({ "expiresAt": "2001-01-01T00:00:00Z" })).await.expect(200);
    }
    assert_eq!(origin.run(&["job", "purge"]), "Done: 0");
    age(&origin, 29).await;
    assert_eq!(origin.run(&["job", "purge"]), "Done: 0");
    api.edit(&extended, json!({ "expiresAt": null })).await.expect(200);
    age(&origin, 2).await;
    assert_eq!(origin.run(&["job", "purge"]), "Done: 2");
    age(&origin, 9_000).await;
    origin.run(&["job", "purge"]);

    for (code, status) in [(&deleted, "deleted"), (&expired, "expired")] {
        api.published(code).await;
        let (link, history) = (api.link(code).await, api.get(&format!("urls/{code}/history")).await);
        assert_eq!((&link["status"], &link["longUrl"]), (&json!(status), &json!("")));
        assert!(kv.value(code).unwrap().contains("gone") && !history.body.contains("2001"));
        assert_eq!(visit(&origin.url, code).await.status, 410);
    }
    api.edit(&expired, json!({ "expiresAt": null })).await.problem(410, "link_purged");
    assert_eq!(
        (visit(&origin.url, &with_fallback).await.status, visit(&origin.url, &extended).await.status),
        (303, 302)
    );
}

#[tokio::test]
async fn a_reclaimed_code_is_reused_only_once_kv_has_dropped_it_and_inherits_no_clicks() {
    let Stack { origin, kv, .. } =
        Stack::start(&[("HOPLINE_JOBS", "off"), ("HOPLINE_RECLAIM_CODES", "true")], &[]).await;
    let (api, alias) = (&origin.api, json!({ "longUrl": URL, "customAlias": "my-link" }));
    let codes = [api.mint(alias.clone()).await, api.shorten(URL).await];
    let old_clicks = ndjson(&[click("my-link", now() - 400 * DAY)]);
    load(&origin, "old.log", &old_clicks);
    for code in &codes {
        api.delete(code).await;
    }
    for days in [31, 364] {
        age(&origin, days).await;
        origin.run(&["job", "purge"]);
    }
    api.published("my-link").await;
    assert_eq!(
        (api.link("my-link").await["clicks"].as_u64(), visit(&origin.url, "my-link").await.status),
        (Some(1), 410)
    );

    kv.kv().down = true;
    age(&origin, 2).await;
    for _ in 0..2 {
        origin.run(&["job", "purge"]);
    }
    api.post("shorten", alias.clone()).await.problem(409, "alias_taken");
    kv.kv().down = false;
    // The calls that failed may yet land, so their ten minutes must pass first.
    eventually("KV has dropped the codes", async || {
        let settle =
            "UPDATE kv_keys SET settles_at = 1, due_at = 1 WHERE settles_at > 1 AND open_attempt IS NULL";
        origin.store().await.run(hopline_store::sql!(settle)).await.unwrap();
        origin.run(&["job", "purge"]);
        api.post("shorten", alias.clone()).await.status == 201
    })
    .await;
    eventually("a generated code comes back", async || {
        origin.run(&["job", "purge"]);
        api.shorten("https://example.com/new").await == codes[1]
    })
    .await;

    assert_eq!(visit(&origin.url, &codes[1]).await.header("location"), "https://example.com/new");
    load(&origin, "old.log", &old_clicks);
    assert_eq!(api.link("my-link").await["clicks"], 0);
    load(&origin, "new.log", ndjson(&[click("my-link", now())]));
    assert_eq!(api.link("my-link").await["clicks"], 1);
    assert_eq!(api.get("urls/my-link/history").await.expect(200)["items"][0]["version"], 5);
    api.published("my-link").await;
    assert!(kv.value("my-link").unwrap().contains(URL));
}

#[tokio::test]
async fn a_default_lifetime_applies_where_no_expiry_is_given_and_does_not_defeat_reuse() {
    let origin = Origin::start(&[("HOPLINE_DEFAULT_LIFETIME_DAYS", "7")]).await;
    let reuse = json!({ "longUrl": URL, "reuse": true });
    let link = origin.api.post("shorten", reuse.clone()).await.expect(201);
    let ends: jiff::Timestamp = link["expiresAt"].as_str().unwrap().parse().unwrap();
    assert!((ends.as_millisecond() - now() - 7 * DAY).abs() < 60_000);
    assert_eq!(origin.api.mint(reuse).await, link["shortCode"]);
    let own = json!({ "longUrl": URL, "expiresAt": "2999-01-01T00:00:00Z" });
    assert_eq!(origin.api.post("shorten", own.clone()).await.expect(201)["expiresAt"], own["expiresAt"]);
}
