//! No link that got a 201 is lost, whatever fails.

use std::collections::HashMap;
use std::sync::Mutex;

use futures_util::future::join_all;
use hopline_tests::fake_kv::KvServer;
use hopline_tests::{Origin, eventually, visit};
use reqwest::Method;
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

fn record(url: &str) -> Option<String> {
    Some(format!(r#"{{"v":1,"url":"{url}"}}"#))
}

async fn publishing_origin() -> (KvServer, Origin) {
    let kv = KvServer::start().await;
    let origin = Origin::start(&[("HOPLINE_KV_URL", &kv.url)]).await;
    (kv, origin)
}

#[tokio::test]
async fn kill_9_under_load_loses_no_link_and_repeats_no_code() {
    let (kv, mut origin) = publishing_origin().await;
    let acknowledged = Mutex::new(HashMap::new());
    for round in 1..=3 {
        let api = origin.api.clone();
        let mint_until_killed = async |minter| {
            for number in 0..5_000 {
                let url = format!("https://example.com/{round}/{minter}/{number}");
                let request = api.request(Method::POST, "shorten").json(&json!({ "longUrl": url }));
                let Ok(link) = async { request.send().await?.json::<Value>().await }.await else { return };
                let code = link["shortCode"].as_str().unwrap().to_owned();
                assert_eq!(acknowledged.lock().unwrap().insert(code, url), None, "a code was given twice");
            }
        };
        let kill = async {
            eventually("links are flowing", async || acknowledged.lock().unwrap().len() >= round * 200).await;
            origin.process.kill();
        };
        tokio::join!(join_all((0..16).map(mint_until_killed)), kill);
        origin.restart().await;
    }

    for (code, url) in acknowledged.into_inner().unwrap() {
        assert_eq!(visit(&origin.url, &code).await.header("location"), url);
        eventually("the link is in KV", async || kv.value(&code) == record(&url)).await;
    }
}

#[tokio::test]
async fn minting_goes_on_while_kv_is_down_and_kv_catches_up() {
    let (kv, origin) = publishing_origin().await;
    let deleted = origin.api.shorten("https://example.com/deleted").await;
    origin.api.published(&deleted).await;

    kv.kv().down = true;
    let codes = origin.api.mint_many(20).await;
    origin.api.delete(&deleted).await;
    let by_command = origin.run(&["shorten", "example.com/command", "--alias", "by-command"]);
    assert_eq!(by_command, format!("{}/by-command", origin.url));
    eventually("publishing has failed", async || origin.process.log().contains("publishing failed")).await;
    assert_eq!(origin.api.link(&codes[0]).await["edge"], "pending");

    kv.kv().down = false;
    eventually("KV has every link", async || kv.kv().values.len() == 22).await;
    origin.api.published(&deleted).await;
    assert_eq!(kv.value(&deleted).unwrap(), r#"{"v":1,"gone":true}"#);
    assert_eq!(kv.value("by-command"), record("https://example.com/command"));
}

#[tokio::test]
async fn kv_ends_with_the_last_of_several_quick_edits() {
    let (kv, origin) = publishing_origin().await;
    let code = origin.api.shorten("https://example.com/0").await;
    eventually("the first version is out", async || kv.value(&code).is_some()).await;
    for edit in 1..=5 {
        origin.api.edit(&code, json!({ "longUrl": format!("https://example.com/{edit}") })).await.expect(200);
    }
    origin.api.published(&code).await;
    assert_eq!(kv.value(&code), record("https://example.com/5"));
}

#[tokio::test]
async fn a_request_under_way_survives_a_shutdown() {
    let mut origin = Origin::start(&[]).await;
    let address = origin.settings["HOPLINE_LISTEN"].clone();
    let body = r#"{"longUrl":"https://example.com/","customAlias":"last-one"}"#;
    let head = format!(
        "POST /api/v1/shorten HTTP/1.1\r\nHost: a\r\nAuthorization: Bearer {}\r\nContent-Length: {}\r\nExpect: 100-continue\r\n\r\n",
        origin.api.key,
        body.len()
    );
    let mut connection = tokio::net::TcpStream::connect(&address).await.unwrap();
    connection.write_all(head.as_bytes()).await.unwrap();
    connection.read_exact(&mut [0; "HTTP/1.1 100 Continue\r\n\r\n".len()]).await.unwrap();

    origin.process.signal(nix::sys::signal::Signal::SIGTERM);
    eventually("the port closes", async || tokio::net::TcpStream::connect(&address).await.is_err()).await;
    connection.write_all(body.as_bytes()).await.unwrap();
    let mut response = String::new();
    connection.read_to_string(&mut response).await.unwrap();
    assert!(response.starts_with("HTTP/1.1 201"), "{response}");
    assert!(origin.process.exit_status().await.success());

    origin.restart().await;
    assert_eq!(visit(&origin.url, "last-one").await.status, 302);
}
