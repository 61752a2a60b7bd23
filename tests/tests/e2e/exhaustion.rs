//! The origin when something runs out: disk, file descriptors, or its patience with clients.

use std::collections::HashMap;

use hopline_store::sql;
use hopline_tests::{Origin, client, eventually, send, visit};
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

const URL: &str = "https://example.com/";

/// A limit on the size of files fails writes as a full disk does, and needs no mount.
#[tokio::test]
async fn a_full_disk_refuses_mints_keeps_redirecting_and_damages_nothing() {
    let mut origin = Origin::on_sqlite(&[]).await;
    let mut acknowledged = HashMap::from([(origin.api.shorten(URL).await, URL.to_owned())]);
    origin.process.terminate().await;
    origin.restart_after("trap '' XFSZ; ulimit -f 4096").await;

    let mut refusals = 0;
    for number in 0..5_000 {
        let url = format!("{URL}{number}/{}", "a".repeat(1_500));
        let reply = origin.api.post("shorten", json!({ "longUrl": url })).await;
        if reply.status == 201 {
            acknowledged.insert(reply.json()["shortCode"].as_str().unwrap().into(), url);
            continue;
        }
        assert_eq!(reply.header("retry-after"), "5");
        reply.problem(503, "unavailable");
        refusals += 1;
        if refusals == 20 {
            break;
        }
    }
    assert!(refusals == 20 && acknowledged.len() > 10, "{refusals}, {}", acknowledged.len());
    let all_redirect = async |origin: &Origin| {
        for (code, url) in &acknowledged {
            assert_eq!(visit(&origin.url, code).await.header("location"), url);
        }
    };
    all_redirect(&origin).await;
    assert_eq!(visit(&origin.url, "unknown").await.status, 404);

    origin.restart().await;
    all_redirect(&origin).await;
    let store = origin.store().await;
    assert_eq!(sql!("PRAGMA integrity_check").all(&store, |row| row.get::<String>(0)).await.unwrap(), ["ok"]);
    assert_eq!(store.link_count().await.unwrap(), acknowledged.len() as u64);
    assert!(!acknowledged.contains_key(&origin.api.shorten(URL).await));
}

#[tokio::test]
async fn idle_and_slow_clients_past_the_limit_on_open_files_keep_nobody_out() {
    let mut origin = Origin::start(&[("HOPLINE_MAX_PENDING", "8")]).await;
    origin.restart_after("ulimit -n 128").await;
    assert!(origin.process.log().contains("leaves room for 64 connections"));
    let code = origin.api.shorten(URL).await;
    let address = origin.url.trim_start_matches("http://");
    let upload = "POST /-/report HTTP/1.1\r\nHost: a\r\nContent-Length: 900\r\n\r\nlink=";
    let mut regular = TcpStream::connect(address).await.unwrap();

    for opening in ["", "GET /abc HTTP/1.1\r\nHos", upload] {
        let mut held = Vec::new();
        for _ in 0..150 {
            held.push(TcpStream::connect(address).await.unwrap());
            held.last_mut().unwrap().write_all(opening.as_bytes()).await.unwrap();
            // A connection that is in use stays open throughout.
            regular.write_all(format!("GET /{code} HTTP/1.1\r\nHost: a\r\n\r\n").as_bytes()).await.unwrap();
            let mut answer = [0; 1_024];
            assert!(regular.read(&mut answer).await.unwrap() > 0 && answer.starts_with(b"HTTP/1.1 302"));
        }
        let fresh = origin.api.shorten(URL).await;
        assert_eq!(visit(&origin.url, &fresh).await.status, 302);
        eventually("the oldest is closed", async || {
            !matches!(held[0].try_read(&mut [0; 1_024]), Err(error) if error.kind() == std::io::ErrorKind::WouldBlock)
        })
        .await;
    }
}

#[tokio::test]
async fn headers_are_bounded() {
    let origin = Origin::start(&[]).await;
    let url = format!("{}/{}", origin.url, origin.api.shorten(URL).await);
    assert_eq!(send(client().get(&url).header("cookie", "a".repeat(40_000))).await.status, 302);
    let mut stream = TcpStream::connect(origin.url.trim_start_matches("http://")).await.unwrap();
    // The server may close before it has all been sent.
    let _ = stream.write_all(format!("GET / HTTP/1.1\r\nCookie: {}", "a".repeat(140_000)).as_bytes()).await;
    let mut answer = [0; 12];
    stream.read_exact(&mut answer).await.unwrap();
    assert_eq!(&answer, b"HTTP/1.1 431");
}
