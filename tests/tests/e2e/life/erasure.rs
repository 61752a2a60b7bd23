//! Erasure, retention and EU routing, in either sink.

use hopline_store::{DAY, now, sql};
use hopline_tests::logs::{click, ndjson, with};
use hopline_tests::services::{ClickHouse, Valkey};
use hopline_tests::{Origin, eventually, send, visit};
use reqwest::Method;
use serde_json::{Value, json};

use super::URL;
use crate::clicks::load;
use crate::stack::Stack;

/// In the store, or else in ClickHouse.
async fn count(origin: &Origin, clickhouse: Option<&ClickHouse>, rows: &str) -> i64 {
    let query = format!("SELECT COUNT(*) FROM {rows}");
    match clickhouse {
        Some(clickhouse) => clickhouse.query(&query).await.trim().parse().unwrap(),
        None => sql!(query).number(&origin.store().await).await.unwrap(),
    }
}

async fn erasure_reaches_every_tier(clickhouse: Option<&ClickHouse>) {
    let valkey = Valkey::start().await;
    let settings = [
        ("HOPLINE_CLICKHOUSE_URL", clickhouse.map_or("", |sink| &sink.url)),
        ("HOPLINE_CACHE_URL", &valkey.url),
    ];
    let Stack { origin, kv, .. } = Stack::start(&settings, &[]).await;
    let (leaver, admin) = (origin.api_for("leaver", "write"), origin.api_for("staff", "admin"));
    let link = json!({ "longUrl": URL, "title": "Private" });
    let mint_once = async |api: &hopline_tests::Api| {
        send(api.request(Method::POST, "shorten").header("idempotency-key", "k").json(&link))
            .await
            .expect(201)["shortCode"]
            .as_str()
            .unwrap()
            .to_owned()
    };
    let codes = [
        mint_once(&leaver).await,
        mint_once(&origin.api).await,
        origin.api.shorten("https://example.com/kept").await,
    ];
    leaver.edit(&codes[0], json!({ "longUrl": format!("{URL}/2") })).await.expect(200);
    let again = json!({ "longUrl": URL, "title": "Private", "reuse": true });
    send(origin.api.request(Method::POST, "shorten").header("idempotency-key", "again").json(&again))
        .await
        .expect(201);
    let log = ndjson(&codes.each_ref().map(|code| click(code, now() - 2 * DAY)));
    load(&origin, "a.log", &log);
    admin.published(&codes[0]).await;
    kv.kv().deleted = true;

    origin.api.post("erasures", json!({ "owner": "leaver" })).await.problem(403, "insufficient_scope");
    let of_owner = admin.post("erasures", json!({ "owner": "leaver" })).await.expect(202);
    let of_link: Value =
        serde_json::from_str(&origin.run(&["erase", "--code", &codes[1], "--json"])).unwrap();
    assert_eq!(admin.post("erasures", json!({ "code": codes[1] })).await.expect(202)["id"], of_link["id"]);
    assert_eq!(visit(&origin.url, &codes[0]).await.status, 410);
    leaver.get("urls").await.problem(401, "unauthorized");
    let status = async |erasure: &Value| {
        admin.get(&format!("erasures/{}", erasure["id"].as_str().unwrap())).await.expect(200)
    };
    eventually("the clicks are gone", async || status(&of_owner).await["clicks"].is_string()).await;
    let waiting = status(&of_owner).await;
    assert!(waiting["kv"].is_null() && waiting["done"] == false && waiting["links"] == 1, "{waiting}");
    assert!(waiting["kafkaExpiresAt"].as_str() < waiting["logsExpireAt"].as_str());
    kv.kv().deleted = false;
    for erasure in [&of_owner, &of_link] {
        eventually("every tier is done", async || status(erasure).await["done"] == true).await;
    }

    load(&origin, "a.log", &log);
    for table in ["click_totals", "click_samples"] {
        assert_eq!(count(&origin, clickhouse, table).await, 1, "only the third link's click is in {table}");
    }
    for code in &codes[..2] {
        assert!(
            kv.value(code).is_none_or(|value| value.contains("gone"))
                && !valkey.entry(code).await.contains(URL)
        );
    }
    let (store, mut stored) = (origin.store().await, String::new());
    for table in ["links", "link_terms", "link_history", "idempotency_claims", "api_keys", "erasures"] {
        let text = |(_, value): (&str, sql::Value)| {
            if let sql::Value::Bytes(bytes) = value {
                String::from_utf8_lossy(&bytes).into()
            } else {
                String::new()
            }
        };
        let rows = sql!(format!("SELECT * FROM {table}"))
            .all(&store, |row| Ok(row.columns()?.into_iter().map(text).collect::<String>()));
        stored += &rows.await.unwrap().concat().to_lowercase();
    }
    assert!(
        stored.contains("/kept") && !stored.contains("private") && !stored.contains("leaver"),
        "{stored}"
    );
}

async fn old_clicks_are_thinned(clickhouse: Option<&ClickHouse>) {
    let origin = Origin::start(&[("HOPLINE_CLICKHOUSE_URL", clickhouse.map_or("", |sink| &sink.url))]).await;
    let code = origin.api.shorten(URL).await;
    load(&origin, "ages.log", ndjson(&[29, 32, 89, 92, 500].map(|days| click(&code, now() - days * DAY))));
    let retain = |flags: &[&str]| {
        let mut command = origin.command(&[&["job", "retain"], flags].concat());
        hopline_tests::stdout_of(
            command.env_remove("HOPLINE_KEEP_USER_AGENTS_DAYS").env_remove("HOPLINE_KEEP_DETAILS_DAYS"),
        )
    };
    retain(&[]);
    assert_eq!(count(&origin, clickhouse, &format!("click_samples WHERE code = '{code}'")).await, 3);
    assert_eq!(
        count(&origin, clickhouse, &format!("click_samples WHERE code = '{code}' AND user_agent <> ''"))
            .await,
        1
    );
    let stats = origin.api.get(&format!("urls/{code}/stats")).await.expect(200);
    assert_eq!(
        (&stats["clicks"], &stats["breakdowns"]["country"]["values"][0]["clicks"]),
        (&json!(5), &json!(3))
    );
    retain(&["--keep-totals-days", "365"]);
    assert_eq!(origin.api.link(&code).await["clicks"], 4);
}

#[tokio::test]
async fn erasure_and_retention_work_in_the_store() {
    tokio::join!(erasure_reaches_every_tier(None), old_clicks_are_thinned(None));
}

#[tokio::test]
async fn erasure_and_retention_work_in_clickhouse() {
    let clickhouse = ClickHouse::start().await;
    erasure_reaches_every_tier(Some(&clickhouse)).await;
    old_clicks_are_thinned(Some(&clickhouse)).await;
}

#[tokio::test]
async fn clicks_from_the_eu_go_to_their_own_topic_and_sink() {
    use hopline_tests::services::{Broker, Bucket, CLICKS, EU_CLICKS};
    let (eu, broker, bucket) = tokio::join!(ClickHouse::start(), Broker::start(), Bucket::start());
    let mut origin =
        Origin::start(&[("HOPLINE_EU_CLICKHOUSE_URL", &eu.url), ("HOPLINE_KAFKA_EU_TOPIC", "true")]).await;
    broker.attach(&mut origin);
    bucket.attach(&mut origin);
    let code = origin.api.shorten(URL).await;
    let lines = ["de", "fr", "nz"]
        .map(|country| with(click(&code, now() - 60_000), json!({ "ClientCountry": country })));
    bucket.put((hopline_tests::logs::key_at(now(), 1), hopline_tests::logs::gzip(ndjson(&lines)))).await;
    hopline_tests::stdout_of(&mut origin.ingest(&["run", "--once"]));
    let clicks_on = |topic| {
        let is_click = |message: &rdkafka::message::OwnedMessage| {
            String::from_utf8_lossy(rdkafka::Message::payload(message).unwrap()).contains("country")
        };
        broker.messages(topic).into_iter().filter(is_click).count()
    };
    assert_eq!((clicks_on(EU_CLICKS), clicks_on(CLICKS)), (2, 1));

    let _consumer = hopline_tests::Process::spawn(&mut origin.ingest(&["consume"]));
    eventually("stats have both sinks' clicks", async || {
        let stats = origin.api.get(&format!("urls/{code}/stats")).await.expect(200);
        stats["clicks"] == 3 && stats["breakdowns"]["country"]["values"].as_array().unwrap().len() == 3
    })
    .await;
    assert_eq!(
        (count(&origin, Some(&eu), "click_samples").await, count(&origin, None, "click_samples").await),
        (2, 1)
    );
}
