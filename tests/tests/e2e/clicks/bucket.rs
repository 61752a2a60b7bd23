//! From a bucket straight into the store.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use axum::extract::Request;
use futures_util::{StreamExt, stream};
use hopline_store::now;
use hopline_tests::logs::{Traffic, key_at};
use hopline_tests::services::Bucket;
use hopline_tests::{Origin, Process, client, stdout_of};

use super::{HOUR, status, totals};
use hopline_tests::error_of;

async fn bucket_and_traffic() -> (Origin, Bucket, Traffic) {
    let (mut origin, bucket) = tokio::join!(Origin::start(&[]), Bucket::start());
    bucket.attach(&mut origin);
    let traffic = Traffic::new(&origin.api.mint_many(5).await);
    (origin, bucket, traffic)
}

fn run_once(origin: &Origin) -> Process {
    Process::spawn(&mut origin.ingest(&["run", "--once"]))
}

fn files_counted(process: &Process) -> usize {
    process
        .log()
        .lines()
        .find_map(|line| line.strip_prefix("Files counted: ")?.split(',').next()?.parse().ok())
        .unwrap()
}

#[tokio::test]
async fn instances_share_a_bucket_and_do_no_file_twice() {
    let (origin, bucket, mut traffic) = bucket_and_traffic().await;
    for number in 0..30 {
        bucket.put(traffic.file(now() - HOUR - number * HOUR, 200)).await;
    }
    bucket.put(("ownership-challenge.txt".into(), "a.b.c".into())).await;
    let mut instances = [(); 3].map(|()| run_once(&origin));
    for instance in &mut instances {
        assert!(instance.exit_status().await.success());
    }
    assert_eq!(instances.iter().map(files_counted).sum::<usize>(), 30);
    assert_eq!(totals(&origin.api).await, traffic.truth);
    assert!(stdout_of(&mut origin.ingest(&["run", "--once"])).starts_with("Files counted: 0,"));
}

#[tokio::test]
async fn old_files_need_a_replay_and_damaged_ones_wait_for_repair() {
    let (origin, bucket, mut traffic) = bucket_and_traffic().await;
    bucket.put(traffic.file(now() - HOUR, 200)).await;
    let recent = traffic.truth.clone();
    let (key, whole) = traffic.file(now() - 2 * HOUR, 200);
    bucket.put((key.clone(), whole[..whole.len() / 2].into())).await;
    let repaired = traffic.truth.clone();
    bucket.put(traffic.file(super::at("2025-01-10T12:00:00Z"), 200)).await;

    assert!(!run_once(&origin).exit_status().await.success());
    assert_eq!(status(&origin)["setAside"][0]["reason"], "it is cut off");
    assert!(run_once(&origin).exit_status().await.success(), "a file that is set aside is reported once");
    assert!(!origin.ingest(&["run", "--once", "--retry-set-aside"]).output().unwrap().status.success());
    assert_eq!(totals(&origin.api).await, recent);

    bucket.put((key, whole)).await;
    assert!(run_once(&origin).exit_status().await.success());
    assert_eq!(totals(&origin.api).await, repaired);

    assert!(
        error_of(&mut origin.ingest(&["replay", "--from", "2025-01-11", "--to", "2025-01-12"]))
            .contains("no log file")
    );
    stdout_of(&mut origin.ingest(&["replay", "--from", "2025-01-10", "--to", "2025-01-10"]));
    assert_eq!(totals(&origin.api).await, traffic.truth);
    assert!(
        error_of(origin.ingest(&["run", "--once"]).env("HOPLINE_LOGS_URL", "s3://absent"))
            .contains("NoSuchBucket")
    );
}

#[tokio::test]
async fn a_poll_does_not_read_the_buckets_history() {
    let (mut origin, bucket, mut traffic) = bucket_and_traffic().await;
    // Three pages of old names, first in folders by date and then without.
    let old_key = |number: i64| {
        let key = key_at(now() - (100 + number) * 24 * HOUR, 0);
        if number < 50 { key } else { key[9..].to_owned() }
    };
    stream::iter(0..2_100).for_each_concurrent(16, |number| bucket.put((old_key(number), vec![]))).await;
    bucket.put(traffic.file(now() - HOUR, 50)).await;

    let (listings, port) = (Arc::new(AtomicUsize::new(0)), bucket.port);
    let counter = Arc::clone(&listings);
    let count_and_forward = async move |request: Request| {
        counter.fetch_add(usize::from(request.uri().to_string().contains("list-type")), Ordering::Relaxed);
        let forwarded = client()
            .get(format!("http://127.0.0.1:{port}{}", request.uri()))
            .headers(request.headers().clone());
        let reply = forwarded.send().await.unwrap();
        (reply.status(), reply.bytes().await.unwrap())
    };
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    origin.set("HOPLINE_LOGS_ENDPOINT", &format!("http://{}", listener.local_addr().unwrap()));
    tokio::spawn(async { axum::serve(listener, axum::Router::new().fallback(count_and_forward)).await });

    assert!(run_once(&origin).exit_status().await.success());
    assert_eq!(totals(&origin.api).await, traffic.truth);
    assert_eq!(
        listings.load(Ordering::Relaxed),
        3,
        "the first page, the page after the skip, and today's folder"
    );
}
