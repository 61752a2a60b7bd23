//! Passwords and click limits.

use futures_util::future::join_all;
use hopline_tests::logs::MASTODON;
use hopline_tests::{client, eventually, send, visit};
use serde_json::json;

use crate::stack::{Stack, UNCACHED};

const SECRET: &str = "https://example.com/secret";

#[tokio::test]
async fn two_hundred_visitors_at_once_get_exactly_the_limit() {
    let Stack { kv, origin, edge } = Stack::start(&[], &[UNCACHED]).await;
    let code = origin.api.mint(json!({ "longUrl": SECRET, "maxClicks": 10 })).await;
    origin.api.published(&code).await;
    assert_eq!(kv.value(&code).unwrap(), r#"{"v":1,"origin":true}"#);
    let preview = send(client().get(format!("{}/{code}", edge.url)).header("user-agent", MASTODON)).await;
    assert!(preview.status == 200 && !format!("{preview:?}").contains(SECRET));

    let prefetch = client().get(format!("{}/{code}", edge.url)).header("sec-purpose", "prefetch;prerender");
    assert_eq!(send(prefetch).await.status, 503);

    let replies =
        join_all([&origin.url, &edge.url].repeat(100).into_iter().map(|url| visit(url, &code))).await;
    let count = |status| replies.iter().filter(|reply| reply.status == status).count();
    assert_eq!((count(302), count(410)), (10, 190));
    assert_eq!(origin.api.link(&code).await["status"], "exhausted");
    eventually("the edge has a tombstone", async || kv.value(&code).unwrap().contains("gone")).await;

    assert_eq!(origin.api.edit(&code, json!({ "maxClicks": 11 })).await.expect(200)["clicksLeft"], 1);
    assert_eq!((visit(&origin.url, &code).await.status, visit(&origin.url, &code).await.status), (302, 410));
}

#[tokio::test]
async fn a_password_takes_the_destination_out_of_kv_and_attempts_are_limited() {
    let Stack { kv, origin, edge } = Stack::start(&[], &[UNCACHED]).await;
    let code =
        origin.api.mint(json!({ "longUrl": SECRET, "redirectStatus": 307, "forwardQuery": true })).await;
    origin.api.published(&code).await;
    let link = origin.api.edit(&code, json!({ "password": "sésame & co" })).await.expect(200);
    assert!(link["hasPassword"] == true && !link.to_string().contains("argon2"));
    origin.api.published(&code).await;
    assert_eq!(kv.value(&code).unwrap(), r#"{"v":1,"origin":true}"#);
    assert!(visit(&edge.url, &code).await.body.contains(r#"<label for="password">"#));

    let attempt = |address: &'static str, form: &'static str| {
        send(client().post(format!("{}/{code}?a=1", edge.url)).header("cf-connecting-ip", address).body(form))
    };
    let right = "password=s%C3%A9same+%26+co";
    let through = attempt("203.0.113.1", right).await;
    assert_eq!((through.status, through.header("location")), (302, "https://example.com/secret?a=1"));
    assert_eq!(through.header("cache-control"), "private, no-store");

    let addresses = ["2001:db8::1", "2001:db8::2"].repeat(6);
    let guesses = join_all(addresses.into_iter().map(|from| attempt(from, "password=no"))).await;
    let count = |status| guesses.iter().filter(|reply| reply.status == status).count();
    assert_eq!((count(403), count(429)), (10, 2));
    assert!(guesses.iter().all(|reply| reply.headers.contains_key("retry-after") == (reply.status == 429)));
    assert_eq!(attempt("203.0.113.1", right).await.status, 302);
}
