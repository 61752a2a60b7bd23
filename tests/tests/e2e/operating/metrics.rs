use std::collections::BTreeSet;

use hopline_store::{DAY, now};
use hopline_tests::logs::{click, gzip, key_at, ndjson, with};
use hopline_tests::services::{Broker, Bucket, ClickHouse, TOTALS};
use hopline_tests::{Metrics, Origin, Process, Workerd, visit};
use serde_json::json;

use super::URL;
use super::infra::read;
use crate::clicks::load;
use crate::stack::Stack;

const LISTEN: &str = "HOPLINE_METRICS_LISTEN";

#[tokio::test]
async fn every_metric_in_a_rule_or_panel_is_exported() {
    let all = [(); 3].map(|()| Metrics::on_a_free_port());
    let settings = [(LISTEN, &*all[0].address)];
    let (Stack { mut origin, kv: _kv, .. }, bucket, broker) =
        tokio::join!(Stack::start(&settings, &[]), Bucket::start(), Broker::start());
    bucket.attach(&mut origin);
    broker.attach(&mut origin);
    let _ingest = Process::spawn(origin.ingest(&["run"]).env(LISTEN, &all[1].address));
    let _consumer = Process::spawn(origin.ingest(&["consume"]).env(LISTEN, &all[2].address));
    all[1].wait_until("hopline_ingest_clicks_total", |_| true).await;
    all[2].wait_until("hopline_consumer_dead_letters_total", |_| true).await;
    let mut series = Vec::new();
    for metrics in &all {
        series.extend(metrics.scrape().await.into_keys());
    }

    let used =
        read("infra/monitoring/rules.yml") + &read("infra/monitoring/dashboard.json").replace("\\\"", "\"");
    let names_in = |text: &str| -> BTreeSet<String> {
        let words = text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_');
        let is_metric = |word: &&str| {
            word.starts_with("hopline_") || (word.starts_with("process_") && cfg!(target_os = "linux"))
        };
        words.filter(is_metric).map(Into::into).collect()
    };
    let (named, exported) = (names_in(&used), names_in(&series.join(" ")));
    assert!(
        named.len() > 20 && named.is_subset(&exported),
        "{:?}",
        Vec::from_iter(named.difference(&exported))
    );
    // A label's value can be wrong as well as a name.
    for name in &named {
        let selectors = used
            .split(&format!("{name}{{"))
            .skip(1)
            .map(|rest| rest.split('}').next().unwrap())
            .collect::<Vec<_>>();
        for matcher in selectors
            .iter()
            .flat_map(|selector| selector.split(", "))
            .filter(|matcher| matcher.contains("=\""))
        {
            let is_exported = series.iter().any(|one| one.starts_with(name) && one.contains(matcher));
            assert!(is_exported || matcher.starts_with("job="), "{name}{{{matcher}}}");
        }
    }
    let manual = names_in(&read("docs/monitoring.md"));
    let is_part = |name: &&String| ["_bucket", "_count", "_sum"].iter().any(|end| name.ends_with(end));
    for name in exported.iter().filter(|name| name.starts_with("hopline_") && !is_part(name)) {
        assert!(manual.contains(name), "docs/monitoring.md lacks {name}");
    }
}

#[tokio::test]
async fn the_origin_counts_what_it_answers_and_names_no_link() {
    let metrics = Metrics::on_a_free_port();
    let Stack { origin, edge, kv } = Stack::start(&[(LISTEN, &metrics.address)], &[]).await;
    kv.kv().down = true;
    let code = origin.api.shorten(URL).await;
    assert_eq!(origin.api.post("shorten", json!({ "longUrl": "javascript:1" })).await.status, 400);
    let wrong = Workerd::edge(&origin.url, &kv, &[("EDGE_SECRET", "wrong")]).await;
    for (url, code) in [
        (&origin.url, &*code),
        (&origin.url, &code),
        (&origin.url, "unknown"),
        (&edge.url, &code),
        (&wrong.url, &code),
    ] {
        visit(url, code).await;
    }
    for (series, value) in [
        (r#"hopline_redirects_total{outcome="redirect",via="direct"}"#, 2),
        (r#"hopline_redirects_total{outcome="redirect",via="edge"}"#, 2),
        (r#"hopline_redirects_total{outcome="not_found",via="direct"}"#, 1),
        ("hopline_redirect_duration_seconds_count", 5),
        (r#"hopline_mints_total{outcome="created"}"#, 1),
        (r#"hopline_mints_total{outcome="refused"}"#, 1),
        (r#"hopline_cache_lookups_total{result="hit",tier="process"}"#, 3),
        (r#"hopline_cache_lookups_total{result="hit",tier="primary"}"#, 1),
        (r#"hopline_cache_lookups_total{result="miss",tier="primary"}"#, 1),
        ("hopline_edge_secret_mismatches_total", 1),
        ("hopline_store_up", 1),
    ] {
        assert_eq!(metrics.value(series).await, f64::from(value), "{series}");
    }
    assert!((1_000.0..2_000.0).contains(&metrics.value("hopline_code_range_left").await));
    assert_eq!(metrics.value("hopline_code_space_left").await, 62_f64.powi(7) - 2_000.0);
    assert!(metrics.scrape().await.keys().all(|series| !series.contains(&code)));
    assert_eq!(visit(&origin.url, "metrics").await.status, 404);

    let lag = format!("hopline_publish_lag_seconds{{namespace=\"{}\"}}", kv.id);
    metrics.wait_until(&lag, |seconds| seconds > 0.5).await;
    kv.kv().down = false;
    metrics.wait_until(&lag, |seconds| seconds == 0.0).await;
}

#[tokio::test]
async fn a_surge_is_measured_against_the_links_own_past_in_both_sinks() {
    let clickhouse = ClickHouse::start().await;
    for sink in ["", &clickhouse.url] {
        let (mut origin, metrics) =
            (Origin::start(&[("HOPLINE_CLICKHOUSE_URL", sink)]).await, Metrics::on_a_free_port());
        let (quiet, busy) = (origin.api.shorten(URL).await, origin.api.shorten(URL).await);
        let clicks = |code: &str, time, count| ndjson([&click(code, time)]).repeat(count);
        // The busy link has more clicks now, but usually has two a minute.
        let lines = clicks(&quiet, now(), 1_200)
            + &clicks(&busy, now(), 2_000)
            + &clicks(&busy, now() - 2 * DAY, 20_160);
        load(&origin, "a.log", lines);
        origin.set(LISTEN, &metrics.address);
        origin.restart().await;
        metrics.wait_until("hopline_link_surge_ratio", |ratio| ratio == 120.0).await;
        assert!(origin.process.log().contains(&format!("{quiet} has 120 times")));
    }
}

#[tokio::test]
async fn ingest_shows_the_edges_health_and_the_consumer_its_lag() {
    let (mut origin, bucket, broker) = tokio::join!(Origin::start(&[]), Bucket::start(), Broker::start());
    let [ingest, consumer] = [(); 2].map(|()| Metrics::on_a_free_port());
    bucket.attach(&mut origin);
    broker.attach(&mut origin);
    let line = |fields| with(click("abc", now()), fields);
    let lines = [
        line(json!({ "EdgeTimeToFirstByteMs": 4, "WorkerSubrequestCount": 0 })),
        line(json!({ "EdgeTimeToFirstByteMs": 200, "WorkerSubrequestCount": 1 })),
        line(json!({ "EdgeTimeToFirstByteMs": 201, "WorkerSubrequestCount": 1, "EdgeResponseStatus": 503 })),
        line(json!({ "EdgeTimeToFirstByteMs": 9, "ClientRequestSource": "edgeWorkerFetch" })),
        line(json!({ "EdgeTimeToFirstByteMs": 9, "ClientRequestPath": "/api/v1/urls" })),
    ];
    let old = with(click("abc", now() - DAY), json!({ "EdgeResponseStatus": 503 }));
    bucket.put((key_at(now(), 0), gzip(ndjson(&lines)))).await;
    bucket.put((key_at(now() - DAY, 0), gzip(ndjson([&old])))).await;
    let _ingest = Process::spawn(origin.ingest(&["run"]).env(LISTEN, &ingest.address));
    ingest.wait_until(r#"hopline_ingest_files_total{outcome="counted"}"#, |files| files == 2.0).await;
    for (series, value) in [
        (r#"hopline_edge_requests_total{status="302"}"#, 2),
        (r#"hopline_edge_requests_total{status="503"}"#, 1),
        (r#"hopline_edge_duration_seconds_bucket{le="0.2"}"#, 2),
        ("hopline_edge_duration_seconds_count", 3),
        ("hopline_edge_fallthroughs_total", 2),
        (r#"hopline_ingest_dropped_lines_total{reason="subrequest"}"#, 1),
        ("hopline_ingest_clicks_total", 2),
        ("hopline_ingest_sample_rate", 1),
    ] {
        assert_eq!(ingest.value(series).await, f64::from(value), "{series}");
    }

    let (lag, mut consume) =
        (format!("hopline_consumer_lag_messages{{topic=\"{TOTALS}\"}}"), origin.ingest(&["consume"]));
    let down = format!("http://{}", super::closed_port());
    let mut stuck =
        Process::spawn(consume.env(LISTEN, &consumer.address).env("HOPLINE_CLICKHOUSE_URL", down));
    consumer.wait_until(&lag, |messages| messages >= 1.0).await;
    stuck.terminate().await;
    broker.produce(TOTALS, "not JSON").await;
    let _working = Process::spawn(consume.env_remove("HOPLINE_CLICKHOUSE_URL"));
    consumer.wait_until("hopline_consumer_dead_letters_total", |letters| letters == 1.0).await;
    consumer.wait_until(&lag, |messages| messages == 0.0).await;

    drop(bucket);
    ingest.wait_until("hopline_ingest_lag_seconds", |seconds| seconds > 3.0).await;
}
