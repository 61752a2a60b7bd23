use futures_util::future::join_all;
use hopline_tests::fake_kv::KvServer;
use hopline_tests::services::{MySql, new_database};
use hopline_tests::{Origin, eventually, visit};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::{Fleet, URL, queries_for};

#[tokio::test]
async fn another_instance_publishes_when_the_holder_of_the_lease_is_killed() {
    let kv = KvServer::with_latency(std::time::Duration::from_millis(300)).await;
    let mut fleet = Fleet::<1>::start(&[("HOPLINE_KV_URL", &kv.url)]).await;
    let holder = &mut fleet.origins[0];
    let deleted = holder.api.shorten(URL).await;
    holder.api.published(&deleted).await;
    let heir = holder.sibling().await;

    let mut codes = holder.api.mint_many(600).await;
    holder.api.delete(&deleted).await;
    holder.process.kill();
    codes.extend(heir.api.mint_many(10).await);
    eventually("KV is whole", async || {
        codes.iter().all(|code| kv.value(code).is_some()) && kv.value(&deleted).unwrap().contains("gone")
    })
    .await;
    assert_eq!(visit(&heir.url, &codes[599]).await.header("location"), format!("{URL}599"));
}

#[tokio::test]
async fn a_cache_that_is_flushed_killed_or_frozen_loses_no_link_and_revives_none() {
    let mut fleet = Fleet::<2>::start(&[("HOPLINE_CACHE_TIMEOUT_MS", "200")]).await;
    let api = fleet.origins[0].api.clone();
    let codes = api.mint_many(2).await;
    fleet.valkey.ask::<()>("FLUSHALL").await;
    assert!(fleet.all_answer(&codes[0], 302).await);
    fleet.valkey.process.kill();
    assert!(fleet.all_answer(&codes[1], 302).await && fleet.all_answer(&api.shorten(URL).await, 302).await);
    fleet.valkey.restart().await;
    let mut doomed = String::new();
    eventually("the cache is used again", async || {
        doomed = api.shorten(URL).await;
        fleet.valkey.entry(&doomed).await.contains(URL)
    })
    .await;

    fleet.valkey.process.signal(Signal::SIGSTOP);
    // These trip the breaker, so the delete never reaches the cache.
    assert!(fleet.all_answer(&api.shorten(URL).await, 302).await);
    assert_eq!(api.delete(&doomed).await.status, 204);
    fleet.valkey.process.signal(Signal::SIGCONT);
    assert!(fleet.valkey.entry(&doomed).await.contains(URL), "the thawed cache is stale");
    let newcomer = fleet.origins[0].sibling().await;
    assert_eq!(visit(&newcomer.url, &doomed).await.status, 410);
    assert!(fleet.all_answer(&doomed, 410).await);
}

#[tokio::test]
async fn while_mysql_is_down_cached_links_redirect_and_the_rest_is_503() {
    let mut fleet = Fleet::<2>::start(&[]).await;
    let api = fleet.origins[0].api.clone();
    let codes = api.mint_many(3).await;
    assert!(fleet.all_answer(&codes[0], 302).await);
    fleet.valkey.ask::<()>("FLUSHALL").await;
    assert_eq!(visit(&api.base_url, &codes[1]).await.status, 302);

    fleet.mysql.process.kill();
    assert!(fleet.all_answer(&codes[0], 302).await && fleet.all_answer(&codes[1], 302).await);
    let (uncached, unknown, mint) = tokio::join!(
        fleet.all_answer(&codes[2], 503),
        fleet.all_answer("unknown", 503),
        api.post("shorten", json!({ "longUrl": URL }))
    );
    assert!(uncached && unknown && mint.headers.contains_key("retry-after"));
    mint.problem(503, "unavailable");

    fleet.mysql.restart().await;
    eventually("minting recovers", async || {
        api.post("shorten", json!({ "longUrl": URL })).await.status == 201
    })
    .await;
    eventually("every link answers", async || fleet.all_answer(&codes[2], 302).await).await;
    api.delete(&codes[0]).await;
    eventually("changes are followed again", async || fleet.all_answer(&codes[0], 410).await).await;
}

#[tokio::test]
async fn under_overload_the_api_is_shed_before_visits() {
    let mut fleet = Fleet::<1>::start(&[("HOPLINE_MAX_PENDING", "8")]).await;
    let (api, url) = (fleet.origins[0].api.clone(), fleet.origins[0].url.clone());
    let codes = api.mint_many(2).await;
    fleet.mysql.process.signal(Signal::SIGSTOP);
    let stuck = tokio::spawn(join_all(["a", "b", "c"].map(|code| {
        let url = url.clone();
        async move { visit(&url, code).await.status }
    })));
    eventually("the API is shed", async || visit(&url, "api/v1/urls").await.body.contains("overloaded"))
        .await;
    assert_eq!((visit(&url, &codes[0]).await.status, visit(&url, "-/health").await.status), (302, 200));
    assert_eq!(stuck.await.unwrap(), [503; 3]);
    fleet.mysql.process.signal(Signal::SIGCONT);
    api.shorten(URL).await;
}

#[tokio::test]
async fn a_replica_that_lags_or_stops_hides_no_link_and_serves_no_deleted_one() {
    let primary = MySql::start().await;
    let mut replica = primary.replica().await;
    let database = new_database(&primary.url).await;
    let settings = [
        ("HOPLINE_DATABASE_URL", &*database),
        ("HOPLINE_REPLICA_URL", &database.replace(&primary.url, &replica.url)),
    ];
    let origin = Origin::start(&settings).await;
    let codes = origin.api.mint_many(4).await;
    let store = origin.store().await;
    store.beat().await.unwrap();
    let position = primary.query("SHOW BINARY LOG STATUS").await.remove(0);
    replica.query(&format!("SELECT SOURCE_POS_WAIT('{}', {}, 60)", position[0], position[1])).await;
    tokio::join!(primary.record_statements(), replica.record_statements());
    assert_eq!(visit(&origin.url, &codes[0]).await.status, 302);
    assert_eq!((queries_for(&primary, &codes[0]).await, queries_for(&replica, &codes[0]).await), (0, 1));

    replica.query("STOP REPLICA").await;
    let new = origin.api.shorten(URL).await;
    origin.api.delete(&codes[1]).await;
    let newcomer = origin.sibling().await;
    for url in [&origin.url, &newcomer.url] {
        assert_eq!((visit(url, &new).await.status, visit(url, &codes[1]).await.status), (302, 410));
    }

    // As if it had stopped two hours ago, so that the delete is no longer among the changes.
    let name = database.rsplit('/').next().unwrap();
    replica
        .query(&format!("UPDATE {name}.documents SET body = body - 7200000 WHERE name = 'heartbeat'"))
        .await;
    store.prune(i64::MAX).await.unwrap();
    assert_eq!(visit(&origin.sibling().await.url, &codes[1]).await.status, 410);

    replica.process.signal(Signal::SIGSTOP);
    assert_eq!(visit(&origin.url, &codes[2]).await.status, 302);
    replica.process.kill();
    assert_eq!(
        (visit(&newcomer.url, &codes[3]).await.status, visit(&newcomer.url, "unknown").await.status),
        (302, 404)
    );
}
