use axum::Router;
use hopline_store::now;
use hopline_tests::fake_kv::KvServer;
use hopline_tests::logs::{click, ndjson};
use hopline_tests::services::Valkey;
use hopline_tests::{Origin, Stub, Workerd, eventually};

use super::{Examination, URL, closed_port};
use crate::clicks::load;
use crate::stack::Stack;

async fn doctor(origin: &Origin, edge: &str, wait: &str, settings: &[(&str, &str)]) -> Examination {
    Examination::of(origin.command(&["doctor", "--public-url", edge, "--wait", wait]), settings).await
}

async fn publishing_stack(settings: &[(&str, &str)]) -> Stack {
    let stack = Stack::start(settings, &[]).await;
    eventually("the server publishes", async || {
        stack.origin.run(&["kv", "status", "--json"]).contains("\"publishing\"")
    })
    .await;
    stack
}

#[tokio::test]
async fn a_sound_deployment_passes_and_keeps_no_canary() {
    let valkey = Valkey::start().await;
    let Stack { origin, edge, kv } = publishing_stack(&[("HOPLINE_CACHE_URL", &valkey.url)]).await;
    let checks = doctor(&origin, &edge.url, "60", &[]).await;
    assert_eq!(
        checks.named("ok"),
        ["database", "cache", "sink", "KV", "public URL", "edge secret", "canary"]
    );
    eventually("the canary is a tombstone", async || {
        kv.kv().values.values().map(String::as_str).eq([r#"{"v":1,"gone":true}"#])
    })
    .await;
}

#[tokio::test]
async fn one_box_passes_and_each_of_its_services_fails_by_itself() {
    let origin = Origin::start(&[("HOPLINE_EDGE_SECRET", "")]).await;
    let with = async |settings: &[(&str, &str)]| doctor(&origin, &origin.url, "1", settings).await;
    assert_eq!(with(&[]).await.named("ok"), ["database", "sink", "public URL"]);

    let (nowhere, closed) = (origin.folder.path().join("nowhere"), closed_port());
    let missing = [("HOPLINE_DATA", nowhere.to_str().unwrap()), ("HOPLINE_DATABASE_URL", "")];
    with(&missing).await.fails_only("database", "there is no store");
    assert!(!nowhere.exists());
    let mysql = format!("mysql://me:hunter2@{closed}/links");
    let (down, replica) =
        ([("HOPLINE_DATA", ""), ("HOPLINE_DATABASE_URL", &*mysql)], [("HOPLINE_REPLICA_URL", &*mysql)]);
    let (down, replica) = tokio::join!(with(&down), with(&replica));
    down.fails_only("database", "check `database_url`");
    replica.fails_only("replica", "check `replica_url`");
    assert!(!format!("{down:?}{replica:?}").contains("hunter2"));
    with(&[("HOPLINE_CACHE_URL", &format!("redis://{closed}"))])
        .await
        .fails_only("cache", "check `cache_url`");
    with(&[("HOPLINE_CLICKHOUSE_URL", &format!("http://{closed}"))])
        .await
        .fails_only("sink", "`clickhouse_url`");
}

#[tokio::test]
async fn a_wrong_token_or_namespace_is_named() {
    let Stack { origin, edge, kv } = publishing_stack(&[("HOPLINE_KV_TOKEN", "right")]).await;
    let with = async |settings: &[(&str, &str)]| doctor(&origin, &edge.url, "60", settings).await;
    kv.require_token("right");
    with(&[("HOPLINE_KV_TOKEN", "wrong")]).await.fails_only("KV", "refused the token");
    let other = KvServer::start().await;
    with(&[("HOPLINE_KV_URL", &other.url)]).await.fails_only("KV", "nothing publishes to");
    other.kv().deleted = true;
    with(&[("HOPLINE_KV_URL", &other.url)]).await.fails_only("KV", "the namespace does not exist");
    // The doctor has the new token, and the server still has the old.
    kv.require_token("rotated");
    with(&[("HOPLINE_KV_TOKEN", "rotated")]).await.fails_only("canary", "the server cannot publish");
}

#[tokio::test]
async fn each_way_to_miswire_the_worker_is_told_apart() {
    let (Stack { origin, kv, .. }, stranger) =
        tokio::join!(publishing_stack(&[("HOPLINE_REQUIRE_EDGE_SECRET", "true")]), Origin::start(&[]));
    let (other_kv, website, closed) =
        (KvServer::start().await, Stub::start(Router::new()).await, closed_port());
    let at = async |url: &str| doctor(&origin, url, "8", &[]).await;
    let through =
        async |kv, variables: &[(&str, &str)]| at(&Workerd::edge(&origin.url, kv, variables).await.url).await;

    at(&format!("http://{closed}")).await.fails_only("public URL", "its DNS record");
    at(&website.url).await.fails_only("public URL", "not as Hopline does");
    at(&origin.url).await.fails_only("edge secret", "no Worker before it");
    through(&kv, &[("ORIGIN_URL", &format!("http://{closed}"))])
        .await
        .fails_only("public URL", "ORIGIN_URL leads to it");
    through(&kv, &[("ORIGIN_URL", &stranger.url)]).await.fails_only("public URL", "another store");
    through(&kv, &[("EDGE_SECRET", "wrong")]).await.fails_only("edge secret", "the same value");
    let (namespace, hosts) =
        tokio::join!(through(&other_kv, &[]), through(&kv, &[("DEFAULT_HOSTS", "go.example")]));
    namespace.fails_only("canary", "URL_MAP");
    hosts.fails_only("canary", "DEFAULT_HOSTS");
}

#[tokio::test]
async fn where_only_hot_links_are_published_one_of_them_is_the_canary() {
    let Stack { mut origin, edge, kv: _kv } = publishing_stack(&[("HOPLINE_PUBLISH", "hot")]).await;
    assert!(doctor(&origin, &edge.url, "1", &[]).await.named("skipped").contains(&"canary"));
    let code = origin.api.shorten(URL).await;
    load(&origin, "a.log", ndjson([&click(&code, now())]));
    origin.process.terminate().await;
    origin.restart().await;
    origin.api.published(&code).await;
    assert!(doctor(&origin, &edge.url, "60", &[]).await.named("ok").contains(&"canary"));
}
