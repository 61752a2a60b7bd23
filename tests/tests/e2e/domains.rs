use hopline_tests::{client, eventually, send};
use reqwest::Method;
use serde_json::json;

use crate::stack::{Stack, UNCACHED};
use hopline_tests::error_of;

#[tokio::test]
async fn each_domain_has_its_own_codes_and_answers_at_edge_and_origin() {
    let Stack { kv, origin, edge } = Stack::start(&[], &[UNCACHED]).await;
    let (api, admin) = (&origin.api, origin.api_for("operator", "admin"));
    let link = |domain: &str| json!({ "longUrl": format!("https://example.com/{domain}"), "customAlias": "My-Doc", "domain": domain });
    api.post("shorten", link("go.example")).await.problem(400, "unknown_domain");

    let settings = json!({ "rootUrl": "https://example.com/home", "notFoundUrl": "https://old.example/{code}", "assetLinks": [1] });
    send(api.request(Method::PUT, "domains/go.example").json(&settings))
        .await
        .problem(403, "insufficient_scope");
    send(admin.request(Method::PUT, "domains/Go.Example").json(&settings)).await.expect(200);
    std::fs::write(origin.folder.path().join("robots.txt"), "\u{FEFF}User-agent: *").unwrap();
    origin.run(&["domain", "set", "go.example", "--ignore-case", "--robots-txt", "robots.txt"]);
    assert_eq!(
        api.post("shorten", link("go.example")).await.expect(201)["shortUrl"],
        "https://go.example/My-Doc"
    );
    api.mint(link("")).await;
    eventually("both are published", async || kv.kv().values.keys().eq(["My-Doc", "My-Doc@go.example"]))
        .await;

    for (host, path, status, expected) in [
        ("GO.example:443", "/My-Doc", 302, "https://example.com/go.example"),
        ("other.example", "/My-Doc", 302, "https://example.com/"),
        ("go.example", "/my-doc/a?b=1", 303, "/My-Doc/a?b=1"),
        ("other.example", "/my-doc", 404, ""),
        ("go.example", "/", 303, "https://example.com/home"),
        ("go.example", "/a%3Fb", 303, "https://old.example/a%3Fb"),
        ("go.example", "/robots.txt", 200, "User-agent: *"),
        ("go.example", "/.well-known/assetlinks.json", 200, "[1]"),
        ("go.example", "/.well-known/apple-app-site-association", 404, ""),
    ] {
        for url in [&origin.url, &edge.url] {
            let reply = send(client().get(format!("{url}{path}")).header("host", host)).await;
            let seen = if status == 200 { &reply.body } else { reply.header("location") };
            assert_eq!((reply.status, seen), (status, expected), "{host}{path} at {url}");
        }
    }

    api.delete("My-Doc?domain=go.exmaple").await.problem(400, "unknown_domain");
    let mut as_default = origin.command(&["shorten", "example.com", "--public-url", "https://go.example"]);
    assert!(error_of(&mut as_default).contains("cannot be the `public_url` too"));
    assert_eq!(api.link("My-Doc?domain=go.example").await["domain"], "go.example");
    api.post("shorten", json!({ "longUrl": "https://go.example/x" })).await.problem(400, "own_domain");
    send(admin.request(Method::DELETE, "domains/go.example")).await.problem(409, "domain_in_use");
    assert!(error_of(&mut origin.command(&["domain", "set", "https://a.example"])).contains("no scheme"));
    assert!(
        error_of(&mut origin.command(&["domain", "set", "default", "--not-found-url", "{code}.example"]))
            .contains("host")
    );
    origin.run(&["domain", "set", "spare.example"]);
    origin.run(&["domain", "remove", "spare.example"]);
    assert_eq!(api.get("domains").await.expect(200)["items"].as_array().unwrap().len(), 2);
}
