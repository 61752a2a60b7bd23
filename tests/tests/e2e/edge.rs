//! What the Worker does besides redirecting.

use axum::Json;
use axum::response::IntoResponse;
use hopline_tests::fake_kv::KvServer;
use hopline_tests::{Api, EDGE_SECRET, Workerd, client, eventually, free_port, send, visit};
use http::{HeaderMap, StatusCode, Uri};
use serde_json::{Map, Value, json};

use crate::stack::{Stack, UNCACHED};

/// An origin that echoes each request. At `/status/N` it gives that status, and at `/hang` nothing.
async fn echoing_origin() -> String {
    let echo = async |uri: Uri, headers: HeaderMap| {
        if uri.path() == "/hang" {
            std::future::pending::<()>().await;
        }
        let status =
            uri.path().strip_prefix("/status/").map_or(StatusCode::OK, |status| status.parse().unwrap());
        let headers: Map<_, _> =
            headers.iter().map(|(name, value)| (name.to_string(), json!(value.to_str().unwrap()))).collect();
        (status, Json(json!({ "uri": uri.to_string(), "headers": headers }))).into_response()
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    tokio::spawn(async move { axum::serve(listener, axum::Router::new().fallback(echo)).await });
    url
}

async fn forwarded(edge: &Workerd, path: &str) -> Value {
    let request = client()
        .get(format!("{}{path}", edge.url))
        .header("host", "go.example:8443")
        .header("cookie", "session=1")
        .header("cf-connecting-ip", "203.0.113.9")
        .header("test-cf", r#"{"country":"NZ"}"#)
        .header("Hopline-Host", "forged.example")
        .header("Hopline-Edge-Secret", "forged")
        .header("Hopline-Future", "forged");
    send(request).await.expect(200)
}

#[tokio::test]
async fn the_origin_gets_the_workers_word_and_none_of_the_visitors() {
    let (origin, kv) = (echoing_origin().await, KvServer::start().await);
    let edge = Workerd::edge(&origin, &kv, &[]).await;
    let seen = forwarded(&edge, "/abc?x=%2f").await;
    assert_eq!(seen["uri"], "/abc?x=%2f");
    let headers = &seen["headers"];
    assert_eq!(headers["hopline-host"], "go.example:8443");
    assert_eq!(headers["hopline-client-ip"], "203.0.113.9");
    assert_eq!(headers["hopline-country"], "NZ");
    assert_eq!(headers["hopline-edge-secret"], EDGE_SECRET);
    assert_eq!(headers["cache-control"], "no-cache");
    assert_eq!((&headers["cookie"], &headers["hopline-future"]), (&Value::Null, &Value::Null));
    assert_eq!(kv.kv().reads, ["abc@go.example?urlencoded=true&cache_ttl=30"]);

    for path in ["/api/v1/urls", "/admin", "/-/health"] {
        assert_eq!(forwarded(&edge, path).await["headers"]["cookie"], "session=1");
    }
    assert_eq!(forwarded(&edge, "//other.example/a").await["uri"], "//other.example/a");
    assert_eq!(kv.kv().reads.len(), 1);

    let without_secret = Workerd::edge(&origin, &kv, &[("EDGE_SECRET", "")]).await;
    assert_eq!(forwarded(&without_secret, "/abc").await["headers"]["hopline-edge-secret"], Value::Null);
}

#[tokio::test]
async fn an_origin_that_fails_gives_503_and_never_404() {
    let kv = KvServer::start().await;
    let edge = Workerd::edge(&echoing_origin().await, &kv, &[("ORIGIN_TIMEOUT_SECONDS", "1")]).await;
    let unreachable = Workerd::edge(&format!("http://127.0.0.1:{}", free_port()), &kv, &[]).await;
    let unset = Workerd::edge("", &kv, &[]).await;
    for (edge, path) in [
        (&edge, "hang"),
        (&edge, "status/502"),
        (&edge, "status/522"),
        (&unreachable, "abc"),
        (&unset, "abc"),
    ] {
        let reply = visit(&edge.url, path).await;
        let seen = (reply.status, reply.header("retry-after"), reply.header("cache-control"));
        assert_eq!(seen, (503, "5", "private, no-store"), "{path}");
    }
    Api::new(&unreachable.url, "key").get("urls").await.problem(503, "unavailable");
    assert!(unset.process.log().contains("set ORIGIN_URL"));
}

#[tokio::test]
async fn whatever_kv_cannot_answer_falls_through() {
    let Stack { kv, origin, edge } = Stack::start(&[], &[UNCACHED]).await;
    let code = Api::new(&edge.url, &origin.api.key).shorten("https://example.com/right").await;
    origin.api.published(&code).await;
    for value in [
        "not JSON",
        r#"{"v":1,"origin":true}"#,
        r#"{"v":2,"url":"https://example.com/wrong"}"#,
        r#"{"v":1,"url":"https://example.com/wrong","newRule":1}"#,
    ] {
        kv.kv().values.insert(code.clone(), value.into());
        assert_eq!(visit(&edge.url, &code).await.header("location"), "https://example.com/right", "{value}");
    }
    kv.kv().down = true;
    assert_eq!(visit(&edge.url, &code).await.header("location"), "https://example.com/right");
}

#[tokio::test]
async fn a_hot_link_costs_one_read_until_its_cache_entry_ends() {
    let kv = KvServer::start().await;
    let record = |url: &str| json!({ "v": 1, "url": url }).to_string();
    kv.kv().values.insert("hot".into(), record("https://example.com/old"));
    let lasting = Workerd::edge("", &kv, &[("ISOLATE_CACHE_SECONDS", "600")]).await;
    for _ in 0..20 {
        assert_eq!(visit(&lasting.url, "hot").await.header("location"), "https://example.com/old");
    }
    assert_eq!(kv.kv().reads.len(), 1);

    let usual = Workerd::edge("", &kv, &[]).await;
    visit(&usual.url, "hot").await;
    kv.kv().values.insert("hot".into(), record("https://example.com/new"));
    eventually("the change shows", async || {
        visit(&usual.url, "hot").await.header("location").ends_with("new")
    })
    .await;
}

#[tokio::test]
async fn a_wrong_secret_is_reported_and_links_work_uncached() {
    let Stack { kv, origin, edge } =
        Stack::start(&[("HOPLINE_EDGE_SECRET_PREVIOUS", "former")], &[("EDGE_SECRET", "former")]).await;
    kv.kv().down = true;
    let code = origin.api.shorten("https://example.com/").await;
    assert_eq!(visit(&edge.url, &code).await.header("cache-control"), "public, max-age=60");
    assert!(!origin.process.log().contains("wrong edge secret"));

    for secret in ["mistyped", ""] {
        let edge = Workerd::edge(&origin.url, &kv, &[("EDGE_SECRET", secret)]).await;
        let reply = visit(&edge.url, &code).await;
        assert_eq!((reply.status, reply.header("cache-control")), (302, "private, no-store"));
    }
    let log = origin.process.log();
    assert!(log.contains("wrong edge secret") && !log.contains("mistyped"), "{log}");
}
