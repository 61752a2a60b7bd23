//! One table of visits, answered alike by the origin, by the Worker from KV, and by the Worker falling through.

use hopline_tests::fake_kv::KvServer;
use hopline_tests::logs::IPHONE;
use hopline_tests::{EDGE_SECRET, Origin, Reply, Workerd, client, eventually, send, time_in, visit};
use reqwest::Method;
use serde_json::{Value, json};

use crate::stack::{Stack, UNCACHED};

const PLAIN: &str = "https://example.com/";

struct Case {
    link: Value,
    deleted: bool,
    blocked: bool,
    method: Method,
    /// `CODE` stands for the link's code.
    path: String,
    headers: Vec<(&'static str, String)>,
    status: u16,
    location: &'static str,
    /// Whether a shared cache may keep the answer.
    public: bool,
    /// Applied after minting.
    patch: Value,
}

fn destination(given: &str, location: &'static str) -> Case {
    let link = json!({ "longUrl": given });
    Case {
        link,
        deleted: false,
        blocked: false,
        method: Method::GET,
        path: "/CODE".into(),
        headers: vec![],
        status: 302,
        location,
        public: true,
        patch: json!({}),
    }
}

fn unchanged(url: &'static str) -> Case {
    destination(url, url)
}

fn at(path: &str) -> Case {
    Case { path: path.into(), ..unchanged(PLAIN) }
}

fn refused(status: u16, case: Case) -> Case {
    Case { status, location: "", public: false, ..case }
}

fn with(fields: Value, case: Case) -> Case {
    Case { link: hopline_tests::logs::with(case.link, fields), ..case }
}

fn forwarding(url: &str, path: &str, location: &'static str) -> Case {
    with(
        json!({ "forwardQuery": true, "forwardPath": true }),
        Case { path: path.into(), ..destination(url, location) },
    )
}

/// A visit with these headers to a link with a rule for each kind of condition.
fn ruled(headers: &[(&'static str, &str)], location: &'static str) -> Case {
    let rules = json!([
        { "until": "2001-01-01T00:00:00Z", "longUrl": "https://example.com/past" },
        { "country": ["nz", "AU"], "language": ["mi"], "longUrl": "https://example.com/both" },
        { "country": ["NZ"], "longUrl": "https://example.com/nz" },
        { "device": ["tablet"], "longUrl": "https://example.com/tablet" },
        { "os": ["ios"], "from": "2001-01-01T00:00:00Z", "longUrl": "https://example.com/ios" },
        { "language": ["de"], "longUrl": "https://example.com/de" },
    ]);
    let headers = headers.iter().map(|(name, value)| (*name, value.to_string())).collect();
    with(json!({ "rules": rules }), Case { headers, public: false, ..destination(PLAIN, location) })
}

fn feature_cases() -> Vec<Case> {
    // What Cloudflare tells the Worker, and what the Worker would tell the origin.
    let from_nz =
        [("test-cf", r#"{"country":"NZ"}"#), ("hopline-country", "NZ"), ("hopline-edge-secret", EDGE_SECRET)];
    let split = json!({ "split": [{ "longUrl": PLAIN, "weight": 0 }, { "longUrl": "https://example.com/b", "weight": 1 }] });
    let ended = json!({ "expiresAt": "2001-01-01T00:00:00Z" });
    let mut cases = vec![
        forwarding("https://example.com/?a=1#f", "/CODE?b=2", "https://example.com/?a=1&b=2#f"),
        forwarding(PLAIN, "/CODE?My%20Key=1&flag", "https://example.com/?My%20Key=1&flag"),
        forwarding("https://example.com/?a=1", "/CODE?%61=2&x=1;a=2&b=3", "https://example.com/?a=1&b=3"),
        forwarding("https://example.com/docs?a=1", "/CODE/x/y/", "https://example.com/docs/x/y/?a=1"),
        forwarding("https://example.com", "/CODE//@evil.example", "https://example.com/@evil.example"),
        forwarding("https://example.com/docs/", "/CODE/..%2fsecret/a", "https://example.com/docs/a"),
        forwarding("https://example.com/play?#code", "/CODE/", "https://example.com/play?#code"),
        ruled(&[], PLAIN),
        ruled(&[("accept-language", "en,de;q=0.1")], PLAIN),
        ruled(&[("accept-language", "de-AT,en;q=0.8")], "https://example.com/de"),
        ruled(&[("user-agent", IPHONE), ("accept-language", "de")], "https://example.com/ios"),
        ruled(&[("user-agent", "Mozilla/5.0 (Linux; Android 10; K) Safari")], "https://example.com/tablet"),
        ruled(&from_nz, "https://example.com/nz"),
        ruled(&[&from_nz[..], &[("accept-language", "mi")]].concat(), "https://example.com/both"),
        ruled(&[("hopline-country", "NZ")], PLAIN),
        with(split, Case { public: false, ..destination(PLAIN, "https://example.com/b") }),
        with(json!({ "startsAt": "2001-01-01T00:00:00Z" }), at("/CODE")),
        refused(404, with(json!({ "startsAt": "2999-01-01T00:00:00Z" }), at("/CODE"))),
        refused(404, Case { patch: json!({ "status": "paused" }), ..at("/CODE") }),
        refused(410, Case { patch: ended.clone(), ..at("/CODE") }),
        with(
            json!({ "expiredUrl": "https://example.com/over" }),
            Case {
                status: 303,
                public: false,
                patch: ended,
                ..destination(PLAIN, "https://example.com/over")
            },
        ),
        refused(200, with(json!({ "password": "open sesame" }), at("/CODE"))),
        refused(200, with(json!({ "maxClicks": 1 }), Case { method: Method::HEAD, ..at("/CODE") })),
        with(json!({ "maxClicks": 9 }), Case { public: false, ..at("/CODE") }),
    ];
    cases.extend(
        [301, 307, 308]
            .map(|status| with(json!({ "redirectStatus": status }), Case { status, ..at("/CODE") })),
    );
    cases
}

fn cases() -> Vec<Case> {
    vec![
        unchanged("https://example.com/a%20b/"),
        unchanged("https://example.com/?k=a%2fb%2bc"),
        unchanged("https://example.com/?a+b"),
        unchanged("https://example.com/?flag#top"),
        unchanged("https://example.com/play?#code/AbC"),
        unchanged("HTTPS://Example.COM:443/a/../b"),
        unchanged("https://example.com"),
        unchanged("https://example.com/\"<{|}>\\^`'"),
        unchanged("tel:+15550100"),
        destination("https://bücher.example/", "https://xn--bcher-kva.example/"),
        destination("https://bücher.example:8443/ü", "https://xn--bcher-kva.example:8443/%C3%BC"),
        destination("https://example.com/?r=a%20b c", "https://example.com/?r=a%20b%20c"),
        destination(" \thttps://example.com/\r\n", PLAIN),
        at("/CODE/"),
        at("/CODE."),
        at("/CODE)"),
        at("/CODE%22%3E"),
        at("/CODE?fbclid=abc"),
        at("/CODE/more"),
        Case { method: Method::HEAD, ..at("/CODE") },
        Case {
            headers: vec![("referer", format!("https://a.example/{}", "r".repeat(5_000)))],
            ..at("/CODE")
        },
        with(json!({ "private": true }), at("/CODE")),
        with(json!({ "expiresAt": "9999-12-31T23:59:59Z" }), at("/CODE")),
        with(json!({ "customAlias": "My-Doc" }), unchanged("https://example.com/upper")),
        with(json!({ "customAlias": "my-doc" }), unchanged("https://example.com/lower")),
        with(json!({ "customAlias": "api-docs" }), at("/%61pi-docs")),
        refused(404, at("/MY-DOC")),
        refused(404, at("/")),
        refused(404, at("//CODE")),
        refused(404, at("/%ff")),
        refused(404, at(&format!("/{}", "a".repeat(600)))),
        refused(404, Case { method: Method::HEAD, ..at("/CODEx") }),
        refused(405, Case { method: Method::POST, ..at("/CODE") }),
        refused(410, Case { deleted: true, ..at("/CODE") }),
        refused(410, Case { blocked: true, ..at("/CODE") }),
        refused(404, destination("https://suspicious.example/", "")),
        refused(410, Case { deleted: true, method: Method::HEAD, ..at("/CODE") }),
    ]
}

impl Case {
    async fn prepare(&self, origin: &Origin) -> String {
        let api = &origin.api;
        let code = api.mint(self.link.clone()).await;
        api.edit(&code, self.patch.clone()).await.expect(200);
        if self.blocked {
            origin.run(&["abuse", "takedown", "--code", &code]);
        }
        if self.deleted {
            assert_eq!(api.delete(&code).await.status, 204);
        }
        code
    }

    async fn ask(&self, base_url: &str, code: &str) -> Reply {
        let request =
            client().request(self.method.clone(), format!("{base_url}{}", self.path.replace("CODE", code)));
        send(self.headers.iter().fold(request, |request, (name, value)| request.header(*name, value))).await
    }
}

/// All but the headers that describe the connection, and who answered.
fn comparable(reply: &Reply) -> (u16, Vec<(&str, &str)>, &str) {
    let names = reply.headers.keys().map(|name| name.as_str());
    let names = names.filter(|name| {
        !["date", "content-length", "transfer-encoding", "hopline-answered-by"].contains(name)
    });
    let mut headers: Vec<_> = names.map(|name| (name, reply.header(name))).collect();
    headers.sort_unstable();
    (reply.status, headers, &reply.body)
}

#[tokio::test]
async fn edge_and_origin_give_the_same_answers() {
    let web_risk = hopline_tests::Stub::start(axum::Router::new().fallback(async |uri: http::Uri| {
        if uri.to_string().contains("suspicious") {
            r#"{"threat":{"threatTypes":["MALWARE"]}}"#
        } else {
            "{}"
        }
    }))
    .await;
    let settings = [
        ("HOPLINE_ALLOW_SCHEMES", "tel"),
        ("HOPLINE_WEB_RISK_KEY", "key"),
        ("HOPLINE_WEB_RISK_URL", &web_risk.url),
    ];
    let Stack { kv, mut origin, edge } = Stack::start(&settings, &[UNCACHED]).await;
    let empty_kv = KvServer::start().await;
    let cold_edge = Workerd::edge(&origin.url, &empty_kv, &[]).await;
    let cases: Vec<_> = cases().into_iter().chain(feature_cases()).collect();
    let mut codes = Vec::new();
    for case in &cases {
        codes.push(case.prepare(&origin).await);
    }

    let mut answers = Vec::new();
    for (case, code) in cases.iter().zip(&codes) {
        let row = format!("{} {:.40} for {}", case.method, case.path, case.link);
        origin.api.published(code).await;
        let direct = case.ask(&origin.url, code).await;
        assert_eq!((direct.status, direct.header("location")), (case.status, case.location), "{row}");
        let cache = if case.public { "public, max-age=60" } else { "private, no-store" };
        assert_eq!(direct.header("cache-control"), cache, "{row}");
        assert_eq!(
            direct.body.contains("<h1>"),
            case.location.is_empty() && case.method != Method::HEAD,
            "{row}"
        );
        for url in [&edge.url, &cold_edge.url] {
            assert_eq!(comparable(&case.ask(url, code).await), comparable(&direct), "{row}");
        }
        answers.push(direct);
    }

    // With no origin, whatever still answers has come from KV.
    origin.process.kill();
    for ((case, code), direct) in cases.iter().zip(&codes).zip(&answers) {
        let reply = case.ask(&edge.url, code).await;
        let is_guarded = case.link.get("password").or(case.link.get("maxClicks")).is_some();
        let is_in_kv = case.path == "/CODE" || !case.location.is_empty();
        if is_in_kv && !is_guarded && case.method != Method::POST {
            assert_eq!(comparable(&reply), comparable(direct), "{}", case.link);
        } else {
            assert_eq!((reply.status, reply.header("retry-after")), (503, "5"), "{}", case.path);
        }
    }
    assert!(kv.kv().reads.iter().all(|read| read.len() < 100), "an impossible key was sent to KV");
}

#[tokio::test]
async fn expiry_is_decided_on_every_read_and_can_be_extended() {
    let Stack { origin, edge, kv } = Stack::start(&[], &[("ISOLATE_CACHE_SECONDS", "600")]).await;
    let expires_at = time_in(6_000);
    let code = origin.api.mint(json!({ "longUrl": PLAIN, "expiresAt": expires_at })).await;
    let expires_at: jiff::Timestamp = expires_at.parse().unwrap();
    origin.api.published(&code).await;

    eventually("both caches give 410", async || {
        let mut gone = 0;
        for url in [&origin.url, &edge.url] {
            let left = expires_at.duration_since(jiff::Timestamp::now());
            let reply = visit(url, &code).await;
            if reply.status == 302 {
                let max_age: i64 =
                    reply.header("cache-control").trim_start_matches("public, max-age=").parse().unwrap();
                assert!(
                    left.is_positive() && max_age <= left.as_secs(),
                    "{max_age} s of cache with {left:?} left"
                );
            } else {
                assert!(reply.status == 410 && jiff::Timestamp::now() >= expires_at, "{reply:?}");
                gone += 1;
            }
        }
        gone == 2
    })
    .await;
    assert_eq!(kv.kv().reads.len(), 1, "the edge's cache was warm throughout");
    assert_eq!(origin.api.link(&code).await["status"], "expired");

    assert_eq!(origin.api.edit(&code, json!({ "expiresAt": null })).await.expect(200)["status"], "active");
    assert_eq!(visit(&origin.url, &code).await.status, 302);
    origin.api.published(&code).await;
    assert_eq!(kv.value(&code).unwrap(), r#"{"v":1,"url":"https://example.com/"}"#);
}

#[tokio::test]
async fn changes_show_at_once_here_and_soon_on_another_instance() {
    let origin = Origin::start(&[]).await;
    let other = origin.sibling().await;
    assert_eq!(visit(&other.url, "my-link").await.status, 404);
    let code = origin.api.mint(json!({ "longUrl": PLAIN, "customAlias": "my-link" })).await;
    for url in [&origin.url, &other.url] {
        assert_eq!(visit(url, &code).await.header("location"), PLAIN);
    }

    origin.api.edit(&code, json!({ "longUrl": "https://example.com/new" })).await.expect(200);
    assert_eq!(visit(&origin.url, &code).await.header("location"), "https://example.com/new");
    eventually("the edit shows", async || {
        visit(&other.url, &code).await.header("location").ends_with("/new")
    })
    .await;

    origin.api.delete(&code).await;
    assert_eq!(visit(&origin.url, &code).await.status, 410);
    eventually("the delete shows", async || visit(&other.url, &code).await.status == 410).await;
}
