use std::collections::HashSet;
use std::time::{Duration, Instant};

use futures_util::future::join_all;
use hopline_tests::services::Valkey;
use hopline_tests::{Origin, eventually, send, visit};
use reqwest::Method;
use serde_json::json;

use crate::{Fleet, URL, queries_for};

#[tokio::test]
async fn three_instances_act_as_one_under_mixed_load() {
    let fleet = Fleet::<3>::start(&[]).await;
    let worker = async |number: usize| {
        let (api, mut codes) = (&fleet.origins[number % 3].api, Vec::new());
        for round in 0..12 {
            let url = format!("{URL}{number}/{round}");
            let code = api.shorten(&url).await;
            assert!(fleet.visit_all(&code).await.iter().all(|reply| reply.header("location") == url));
            api.edit(&code, json!({ "longUrl": URL })).await.expect(200);
            let edited = Instant::now();
            assert_eq!(visit(&api.base_url, &code).await.header("location"), URL);
            loop {
                let asked = edited.elapsed();
                if fleet.visit_all(&code).await.iter().all(|reply| reply.header("location") == URL) {
                    break;
                }
                assert!(asked < Duration::from_secs(2), "an edit did not show in time");
            }
            codes.push(code);
            if (number, round) == (0, 5) {
                assert!(fleet.origins[0].run(&["lengthen-codes"]).contains("from now on"));
            }
        }
        codes.extend(api.mint_many(300).await);
        codes
    };
    let codes = join_all((0..6).map(worker)).await.concat();
    assert_eq!(codes.iter().collect::<HashSet<_>>().len(), 6 * 312);
    for origin in &fleet.origins {
        eventually("codes are longer", async || origin.api.shorten(URL).await.len() == 8).await;
    }
    assert!(fleet.origins[1].run(&["lengthen-codes"]).contains("already"));

    for (key, body) in [
        ("once", json!({ "longUrl": URL, "title": "idempotent" })),
        ("", json!({ "longUrl": URL, "title": "reused", "reuse": true })),
    ] {
        let post = |origin: &Origin| {
            let request = origin.api.request(Method::POST, "shorten").json(&body);
            send(if key.is_empty() { request } else { request.header("idempotency-key", key) })
        };
        let replies = join_all(fleet.origins.iter().cycle().take(30).map(post)).await;
        assert!(replies.iter().all(|reply| [201, 409].contains(&reply.status)), "{replies:?}");
        let made = fleet.origins[0]
            .api
            .get(&format!("urls?q={}", body["title"].as_str().unwrap()))
            .await
            .expect(200);
        assert_eq!(made["items"].as_array().unwrap().len(), 1, "{body}");
    }
}

#[tokio::test]
async fn a_thousand_misses_make_one_query_for_each_instance_and_the_shared_cache_spares_even_that() {
    let fleet = Fleet::<2>::start(&[]).await;
    let codes = fleet.origins[0].api.mint_many(3).await;
    fleet.mysql.record_statements().await;
    assert!(fleet.all_answer(&codes[0], 302).await);
    assert_eq!(queries_for(&fleet.mysql, &codes[0]).await, 0, "filled on write");

    fleet.valkey.ask::<()>("FLUSHALL").await;
    for origin in &fleet.origins {
        assert_eq!(visit(&origin.url, &codes[1]).await.status, 302);
    }
    assert_eq!(queries_for(&fleet.mysql, &codes[1]).await, 1, "filled on read");

    let Fleet { origins, mut valkey, mysql } = fleet;
    valkey.process.kill();
    let client = hopline_tests::client();
    for origin in &origins {
        let replies =
            join_all((0..1_000).map(|_| send(client.get(format!("{}/{}", origin.url, codes[2]))))).await;
        assert!(replies.iter().all(|reply| reply.status == 302));
    }
    assert_eq!(queries_for(&mysql, &codes[2]).await, 2);
}

#[tokio::test]
async fn a_cluster_caches_links_and_counts_limits_for_all() {
    let nodes = Valkey::cluster().await;
    let settings = [
        ("HOPLINE_CACHE_URL", &*nodes[0].url),
        ("HOPLINE_CACHE_CLUSTER", "true"),
        ("HOPLINE_CACHE_TIMEOUT_MS", "1000"),
        ("HOPLINE_RATE_LIMITS", "on"),
        ("HOPLINE_LIMIT_LINKS", "41/hour"),
    ];
    let first = Origin::start(&settings).await;
    let second = first.sibling().await;
    first.api.mint_many(40).await;
    for node in &nodes {
        assert!(node.ask::<u32>("DBSIZE").await > 5);
    }
    second.api.shorten(URL).await;
    for origin in [&first, &second] {
        origin.api.post("shorten", json!({ "longUrl": URL })).await.problem(429, "quota_exceeded");
    }
}
