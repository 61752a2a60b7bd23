use std::sync::{Arc, Mutex};

use axum::Router;
use axum::body::Bytes;
use axum::routing::post;
use hopline_tests::fake_kv::KvServer;
use hopline_tests::{Api, EDGE_SECRET, Origin, Stub, Workerd, client, eventually, send, visit};
use http::HeaderMap;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::trace::v1::Span;
use prost::Message;
use serde_json::{Value, json};

use super::{URL, closed_port};

const EVERY_REQUEST: (&str, &str) = ("TRACE_ONE_IN", "1");
const VISITORS_OWN: &str = "00-11111111111111111111111111111111-2222222222222222-01";
const ADDRESS: &str = "203.0.113.77";

type Seen<T> = Arc<Mutex<Vec<T>>>;

async fn collector() -> (Stub, Seen<Span>) {
    let spans = Seen::default();
    let seen = Arc::clone(&spans);
    let collect = async move |body: Bytes| {
        let resources = ExportTraceServiceRequest::decode(body).unwrap().resource_spans.into_iter();
        seen.lock()
            .unwrap()
            .extend(resources.flat_map(|resource| resource.scope_spans).flat_map(|scope| scope.spans));
    };
    (Stub::start(Router::new().route("/v1/traces", post(collect))).await, spans)
}

/// Stands between the Worker and the origin, and keeps each `traceparent` that passes.
async fn tap(origin: &Origin) -> (Stub, Seen<String>) {
    let (parents, url) = (Seen::default(), origin.url.clone());
    let seen = Arc::clone(&parents);
    let pass_on = async move |method, uri: http::Uri, headers: HeaderMap, body: Bytes| {
        seen.lock()
            .unwrap()
            .extend(headers.get("traceparent").map(|parent| parent.to_str().unwrap().to_owned()));
        let reply = send(client().request(method, format!("{url}{uri}")).headers(headers).body(body)).await;
        (http::StatusCode::from_u16(reply.status).unwrap(), reply.headers, reply.body)
    };
    (Stub::start(Router::new().fallback(pass_on)).await, parents)
}

fn hex(bytes: &[u8]) -> String {
    bytes.iter().map(|byte| format!("{byte:02x}")).collect()
}

#[tokio::test]
async fn the_workers_trace_id_reaches_the_origins_spans_down_to_its_queries() {
    let ((collector, spans), kv) = (collector().await, KvServer::start().await);
    let settings = [("HOPLINE_OTLP_URL", &*collector.url), ("HOPLINE_TRACE_ONE_IN", "4000000000")];
    let mut origin = Origin::start(&settings).await;
    let (tap, parents) = tap(&origin).await;
    let edge = Workerd::edge(&tap.url, &kv, &[EVERY_REQUEST]).await;
    let untraced = Workerd::edge(&tap.url, &kv, &[("TRACE_ONE_IN", "0")]).await;

    let code = Api::new(&edge.url, &origin.api.key).shorten(URL).await;
    kv.kv().values.insert("in-kv".into(), json!({ "v": 1, "url": URL }).to_string());
    for (url, code) in
        [(&edge.url, &*code), (&edge.url, "in-kv"), (&untraced.url, &code), (&origin.url, &code)]
    {
        assert_eq!(
            send(client().get(format!("{url}/{code}")).header("traceparent", VISITORS_OWN)).await.status,
            302
        );
    }
    assert!(origin.process.terminate().await.success());

    let (parents, spans) = (parents.lock().unwrap(), spans.lock().unwrap());
    assert_eq!(parents.len(), 2, "only the mint and the fallthrough are traced");
    let expected = [("POST /api/v1/shorten", "INSERT INTO links"), ("GET /{code}", "FROM links WHERE")];
    for (parent, (name, query)) in parents.iter().zip(expected) {
        assert_ne!(parent, VISITORS_OWN);
        let root = spans.iter().find(|span| span.name == name).unwrap();
        assert_eq!(*parent, format!("00-{}-{}-01", hex(&root.trace_id), hex(&root.parent_span_id)));
        let mut children =
            spans.iter().filter(|span| span.trace_id == root.trace_id && span.parent_span_id == root.span_id);
        assert!(children.any(|span| format!("{:?}", span.attributes).contains(query)), "{spans:#?}");
    }
    assert!(spans.iter().all(|span| parents.iter().any(|parent| parent.contains(&hex(&span.trace_id)))));
    let exported = format!("{spans:?}");
    assert!([&*code, URL, &origin.api.key].iter().all(|private| !exported.contains(private)));
}

#[tokio::test]
async fn the_origin_samples_direct_requests_itself() {
    let (collector, spans) = collector().await;
    let mut origin =
        Origin::start(&[("HOPLINE_OTLP_URL", &collector.url), ("HOPLINE_TRACE_ONE_IN", "1")]).await;
    visit(&origin.url, "unknown").await;
    origin.process.terminate().await;
    let spans = spans.lock().unwrap();
    let roots = spans.iter().filter(|span| span.parent_span_id.is_empty());
    assert_eq!(Vec::from_iter(roots.map(|span| &span.name)), ["GET /{code}"]);
}

#[tokio::test]
async fn json_logs_carry_the_trace_id_and_no_secret_address_or_line_per_redirect() {
    let turnstile = format!("http://{}", closed_port());
    let origin = Origin::start(&[
        ("HOPLINE_LOG_FORMAT", "json"),
        ("HOPLINE_ANONYMOUS", "true"),
        ("HOPLINE_TURNSTILE_URL", &turnstile),
        ("HOPLINE_TURNSTILE_SECRET", "hunter2"),
    ])
    .await;
    let ((tap, parents), kv) = (tap(&origin).await, KvServer::start().await);
    let (edge, code) = (Workerd::edge(&tap.url, &kv, &[EVERY_REQUEST]).await, origin.api.shorten(URL).await);
    let mint = client().post(format!("{}/api/v1/shorten", edge.url)).json(&json!({ "longUrl": URL }));
    assert_eq!(
        send(mint.header("turnstile-token", "t").header("cf-connecting-ip", ADDRESS)).await.status,
        503
    );
    eventually("the failure is logged", async || origin.process.log().contains("Turnstile")).await;
    let log = origin.process.log();
    for code in [&*code, "unknown"].repeat(10) {
        send(client().get(format!("{}/{code}", edge.url)).header("cf-connecting-ip", ADDRESS)).await;
    }
    assert_eq!(origin.process.log(), log);

    let lines: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let failure = lines.iter().find(|line| line["level"] == "error").unwrap();
    assert_eq!(failure["trace_id"], parents.lock().unwrap()[0][3..35]);
    assert!([ADDRESS, EDGE_SECRET, "hunter2", &origin.api.key].iter().all(|private| !log.contains(private)));
}
