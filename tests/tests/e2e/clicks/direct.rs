//! Visits that reach the origin itself.

use futures_util::future::join_all;
use hopline_tests::logs::{ADDRESSES, IPHONE, MASTODON};
use hopline_tests::services::ClickHouse;
use hopline_tests::{Api, Origin, client, eventually, send, visit};
use serde_json::{Value, json};

use super::{counts, link_stats, origin_with};
use crate::stack::Stack;

#[tokio::test]
async fn direct_visits_are_counted_and_those_through_the_edge_are_left_to_its_logs() {
    let Stack { kv, mut origin, edge } = Stack::start(&[], &[]).await;
    kv.kv().down = true;
    let code = origin.api.shorten("https://example.com/").await;
    let url = format!("{}/{code}", origin.url);
    let referrer = format!("https://www.news.example/{}", "r".repeat(5_000));
    for _ in 0..2 {
        assert_eq!(
            send(client().get(&url).header("user-agent", IPHONE).header("referer", &referrer)).await.status,
            302
        );
    }
    for _ in 0..20 {
        join_all((0..50).map(|_| send(client().get(&url).header("user-agent", MASTODON)))).await;
    }
    assert_eq!(send(client().head(&url)).await.status, 302);
    assert_eq!(visit(&edge.url, &code).await.status, 302);

    let stats = link_stats(&origin.api, &code, "").await;
    assert_eq!(counts(&stats), [2, 1_000]);
    let exactly = |value| json!({ "exact": true, "other": 0, "values": [{ "value": value, "clicks": 2, "low": 2, "high": 2 }] });
    assert_eq!(stats["breakdowns"]["referrer"], exactly("news.example"));
    assert_eq!(stats["breakdowns"]["os"], exactly("iOS"));

    // Only the Worker's secret vouches for an address; and a shutdown writes what is still in memory.
    send(client().get(&url).header("hopline-host", "a.example").header("hopline-client-ip", ADDRESSES[0]))
        .await;
    assert!(origin.process.terminate().await.success());
    origin.restart().await;
    assert_eq!(origin.api.link(&code).await["clicks"], 3);
    let (networks, store) =
        (hopline_store::sql!("SELECT DISTINCT network FROM click_samples"), origin.store().await);
    assert_eq!(networks.all(&store, |row| row.get::<String>(0)).await.unwrap(), ["127.0.0.0/24"]);
}

#[tokio::test]
async fn another_instance_sees_them_without_being_asked() {
    let origin = Origin::start(&[]).await;
    let other = origin.sibling().await;
    let code = origin.api.shorten("https://example.com/").await;
    visit(&origin.url, &code).await;
    eventually("the click shows", async || {
        Api::new(&other.url, &origin.api.key).link(&code).await["clicks"] == 1
    })
    .await;
}

#[tokio::test]
async fn with_clickhouse_down_links_work_and_clicks_wait() {
    let mut clickhouse = ClickHouse::start().await;
    let origin = origin_with(Some(&clickhouse)).await;
    let code = origin.api.shorten("https://example.com/").await;
    visit(&origin.url, &code).await;
    assert_eq!(origin.api.link(&code).await["clicks"], 1);

    clickhouse.process.kill();
    for _ in 0..2 {
        assert_eq!(visit(&origin.url, &code).await.status, 302);
        assert_eq!(origin.api.link(&code).await["clicks"], Value::Null);
    }
    origin.api.get(&format!("urls/{code}/stats")).await.problem(503, "unavailable");
    clickhouse.restart().await;
    assert_eq!(counts(&link_stats(&origin.api, &code, "").await), [3, 0]);
}
