use axum::Json;
use axum::routing::post;
use hopline_tests::{Api, EDGE_SECRET, Origin, Reply, Stub, Wrangler, client, eventually, send, visit};
use reqwest::Method;
use serde_json::{Value, json};

use crate::stack::Stack;

const ON: (&str, &str) = ("HOPLINE_RATE_LIMITS", "on");
const URL: &str = "https://example.com/";

#[track_caller]
fn assert_limited(reply: &Reply, longest_wait: u32) {
    assert_eq!(reply.status, 429, "{reply:?}");
    assert!((1..=longest_wait).contains(&reply.header("retry-after").parse().unwrap()), "{reply:?}");
}

async fn visit_with(base_url: &str, code: &str, (name, value): (&str, &str)) -> Reply {
    send(client().get(format!("{base_url}/{code}")).header(name, value)).await
}

#[tokio::test]
async fn keys_aliases_and_owners_each_have_a_limit() {
    let origin = Origin::start(&[
        ON,
        ("HOPLINE_LIMIT_REQUESTS", "5/hour"),
        ("HOPLINE_LIMIT_ALIASES", "1/hour"),
        ("HOPLINE_LIMIT_LINKS", "3/day"),
    ])
    .await;
    let (api, second_key) = (&origin.api, origin.api_for("default", "write"));
    let once = || {
        send(
            api.request(Method::POST, "shorten")
                .header("idempotency-key", "k")
                .json(&json!({ "longUrl": URL, "customAlias": "my-one" })),
        )
    };
    once().await.expect(201);
    assert_limited(&api.post("shorten", json!({ "longUrl": URL, "customAlias": "my-two" })).await, 3_600);
    api.mint_many(2).await;
    assert_eq!(once().await.header("idempotency-replayed"), "true");
    let over_quota = second_key.post("shorten", json!({ "longUrl": URL })).await;
    assert_limited(&over_quota, 86_400);
    over_quota.problem(429, "quota_exceeded");
    origin.api_for("other", "write").shorten(URL).await;

    api.get("urls").await.expect(200);
    assert_limited(&api.get("urls").await, 3_600);
    second_key.get("urls").await.expect(200);
}

#[tokio::test]
async fn anonymous_minting_is_off_then_plain_challenged_and_limited_by_address() {
    let verify = async |Json(question): Json<Value>| {
        assert!(question["secret"] == "the-secret" && question["remoteip"].is_string());
        Json(match question["response"].as_str().unwrap() {
            "solved" => json!({ "success": true, "error-codes": [] }),
            "outage" => json!({ "success": false, "error-codes": ["internal-error"] }),
            _ => json!({ "success": false, "error-codes": ["timeout-or-duplicate"] }),
        })
    };
    let turnstile = Stub::start(axum::Router::new().route("/", post(verify))).await;
    let mut origin = Origin::start(&[
        ON,
        ("HOPLINE_TURNSTILE_SECRET", "the-secret"),
        ("HOPLINE_TURNSTILE_URL", &turnstile.url),
        ("HOPLINE_TRUSTED_PROXIES", "127.0.0.1"),
    ])
    .await;
    let (url, plain) = (origin.url.clone(), json!({ "longUrl": URL }));
    let mint = |from: &str, token: &str, body: &Value| {
        let request = client().post(format!("{url}/api/v1/shorten")).json(body);
        send(request.header("x-forwarded-for", from).header("turnstile-token", token))
    };
    mint("203.0.113.1", "solved", &plain).await.problem(401, "unauthorized");
    origin.set("HOPLINE_ANONYMOUS", "true");
    origin.restart().await;

    mint("203.0.113.1", "used", &plain).await.problem(403, "challenge_failed");
    mint("203.0.113.1", "outage", &plain).await.problem(503, "unavailable");
    mint("203.0.113.1", "solved", &json!({ "longUrl": URL, "customAlias": "my-bank" }))
        .await
        .problem(401, "unauthorized");
    Api::new(&url, "wrong").post("shorten", plain.clone()).await.problem(401, "unauthorized");
    for host in 0..10 {
        assert_eq!(
            mint(&format!("2001:db8::{host}"), "solved", &plain).await.expect(201)["owner"],
            "anonymous"
        );
    }
    assert_limited(&mint("2001:db8::ff", "solved", &plain).await, 3_600);
    mint("2001:db8:0:1::", "solved", &plain).await.expect(201);
}

#[tokio::test]
async fn an_address_that_guesses_codes_gets_only_what_is_in_memory() {
    let Stack { origin, edge, kv } = Stack::start(&[ON, ("HOPLINE_LIMIT_MISSES", "3/hour")], &[]).await;
    kv.kv().down = true;
    let codes = origin.api.mint_many(3).await;
    let (guesser, other) = (("cf-connecting-ip", "203.0.113.1"), ("cf-connecting-ip", "203.0.113.2"));
    assert_eq!(visit_with(&edge.url, &codes[0], other).await.status, 302);
    for guess in ["a", "b", "c"] {
        assert_eq!(visit_with(&edge.url, guess, guesser).await.status, 404);
    }
    for code in ["d", &codes[1]] {
        assert_limited(&visit_with(&edge.url, code, guesser).await, 3_600);
    }
    assert_eq!(visit_with(&edge.url, &codes[0], guesser).await.status, 302);
    assert_eq!(visit_with(&edge.url, "d", other).await.status, 404);

    // From a proxy that is not trusted, the header changes nobody's count, and links keep working.
    for (number, status) in [404, 404, 404, 429].into_iter().enumerate() {
        assert_eq!(
            visit_with(&origin.url, "e", ("x-forwarded-for", &format!("198.51.100.{number}"))).await.status,
            status
        );
    }
    assert_eq!(visit_with(&origin.url, &codes[2], ("x-forwarded-for", "198.51.100.9")).await.status, 302);
}

#[tokio::test]
async fn the_worker_counts_the_origins_404s_and_never_a_kv_miss() {
    let origin = Origin::start(&[]).await;
    let code_limit =
        "[[ratelimits]]\nname = \"CODE_LIMIT\"\nnamespace_id = \"2\"\nsimple = { limit = 20, period = 60 }\n";
    let edge =
        Wrangler::configured(&origin.url, |config| config.replace("limit = 100", "limit = 3") + code_limit)
            .await;
    let (codes, guesser) = (origin.api.mint_many(12).await, ("cf-connecting-ip", "203.0.113.1"));
    for code in &codes {
        assert_eq!(visit_with(&edge.url, code, guesser).await.status, 302, "KV is empty");
    }
    assert_eq!(visit_with(&edge.url, "guess", guesser).await.status, 404);
    let mut guesses = 1..10;
    while visit_with(&edge.url, &format!("guess{}", guesses.next().unwrap()), guesser).await.status == 404 {}
    assert_limited(&visit_with(&edge.url, &codes[0], guesser).await, 60);

    let other = ("cf-connecting-ip", "203.0.113.2");
    assert_eq!(visit_with(&edge.url, "guess", other).await.status, 404);
    eventually("one code is limited", async || visit_with(&edge.url, &codes[1], other).await.status == 429)
        .await;
    assert_eq!(visit_with(&edge.url, &codes[2], other).await.status, 302);
}

#[tokio::test]
async fn the_origin_can_require_the_edge_and_both_send_hsts_only_for_https() {
    let settings = [("HOPLINE_REQUIRE_EDGE_SECRET", "true"), ("HOPLINE_PUBLIC_URL", "https://go.example")];
    let Stack { origin, edge, .. } = &mut Stack::start(&settings, &[]).await;
    let api = Api::new(&edge.url, &origin.api.key);
    let code = api.shorten(URL).await;
    origin.api.get("urls").await.problem(403, "edge_secret_required");
    visit(&origin.url, &code).await.problem(403, "edge_secret_required");
    assert_eq!(visit(&origin.url, "-/health").await.header("x-content-type-options"), "nosniff");
    let direct = visit_with(&origin.url, &code, ("hopline-edge-secret", EDGE_SECRET)).await;
    assert_eq!((direct.status, direct.header("strict-transport-security")), (302, "max-age=31536000"));

    api.published(&code).await;
    for (scheme, hsts) in [("http", ""), ("https", "max-age=31536000"), ("http", "")] {
        assert_eq!(
            visit_with(&edge.url, &code, ("test-scheme", scheme)).await.header("strict-transport-security"),
            hsts
        );
    }
}
