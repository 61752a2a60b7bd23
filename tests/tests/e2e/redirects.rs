//! One table of visits, answered alike by the origin, by the Worker from KV, and by the Worker falling through.

use hopline_tests::fake_kv::KvServer;
use hopline_tests::{Api, Reply, Workerd, client, eventually, send, time_in, visit};
use reqwest::Method;
use serde_json::{Value, json};

use crate::stack::{Stack, UNCACHED};

const PLAIN: &str = "https://example.com/";

struct Case {
    link: Value,
    deleted: bool,
    method: Method,
    /// `CODE` stands for the link's code.
    path: String,
    headers: Vec<(&'static str, String)>,
    status: u16,
    location: &'static str,
}

fn destination(given: &str, location: &'static str) -> Case {
    let link = json!({ "longUrl": given });
    Case {
        link,
        deleted: false,
        method: Method::GET,
        path: "/CODE".into(),
        headers: vec![],
        status: 302,
        location,
    }
}

fn unchanged(url: &'static str) -> Case {
    destination(url, url)
}

fn at(path: &str) -> Case {
    Case { path: path.into(), ..unchanged(PLAIN) }
}

fn refused(status: u16, case: Case) -> Case {
    Case { status, location: "", ..case }
}

fn with(fields: Value, case: Case) -> Case {
    Case { link: hopline_tests::logs::with(case.link, fields), ..case }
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
        refused(410, Case { deleted: true, method: Method::HEAD, ..at("/CODE") }),
    ]
}

impl Case {
    async fn prepare(&self, api: &Api) -> String {
        let code = api.mint(self.link.clone()).await;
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

/// All but the headers that describe the connection.
fn comparable(reply: &Reply) -> (u16, Vec<(&str, &str)>, &str) {
    let names = reply.headers.keys().map(|name| name.as_str());
    let names = names.filter(|name| !["date", "content-length", "transfer-encoding"].contains(name));
    let mut headers: Vec<_> = names.map(|name| (name, reply.header(name))).collect();
    headers.sort_unstable();
    (reply.status, headers, &reply.body)
}

#[tokio::test]
async fn edge_and_origin_give_the_same_answers() {
    let Stack { kv, mut origin, edge } = Stack::start(&[("HOPLINE_ALLOW_SCHEMES", "tel")], &[UNCACHED]).await;
    let empty_kv = KvServer::start().await;
    let cold_edge = Workerd::edge(&origin.url, &empty_kv, &[]).await;
    let cases = cases();
    let mut codes = Vec::new();
    for case in &cases {
        codes.push(case.prepare(&origin.api).await);
    }

    let mut answers = Vec::new();
    for (case, code) in cases.iter().zip(&codes) {
        let row = format!("{} {:.40} for {}", case.method, case.path, case.link);
        origin.api.published(code).await;
        let direct = case.ask(&origin.url, code).await;
        assert_eq!((direct.status, direct.header("location")), (case.status, case.location), "{row}");
        let cache = if case.status == 302 { "public, max-age=60" } else { "private, no-store" };
        assert_eq!(direct.header("cache-control"), cache, "{row}");
        assert_eq!(direct.body.contains("<h1>"), case.status != 302 && case.method != Method::HEAD, "{row}");
        for url in [&edge.url, &cold_edge.url] {
            assert_eq!(comparable(&case.ask(url, code).await), comparable(&direct), "{row}");
        }
        answers.push(direct);
    }

    // With no origin, whatever still answers has come from KV.
    origin.process.kill();
    for ((case, code), direct) in cases.iter().zip(&codes).zip(&answers) {
        let reply = case.ask(&edge.url, code).await;
        if matches!(case.status, 302 | 410) {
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
    let origin = hopline_tests::Origin::start(&[]).await;
    let other = hopline_tests::Origin::start(&[("HOPLINE_DATA", &origin.settings["HOPLINE_DATA"])]).await;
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
