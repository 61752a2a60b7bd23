use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use hopline_tests::services::{Broker, LINKS};
use hopline_tests::{Origin, Stub, eventually, repository, stdout_of};
use http::{HeaderMap, StatusCode};
use rdkafka::Message;
use serde_json::{Value, json};

use super::URL;

const SECRET: &str = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw";

fn types_for(code: &str, events: &[Value]) -> Vec<String> {
    let own = events.iter().filter(|event| event["data"]["code"] == code);
    own.map(|event| event["type"].as_str().unwrap().replace("link.", "")).collect()
}

#[tokio::test]
async fn events_reach_webhooks_and_kafka_in_order_whatever_is_refused() {
    let (received, refusing) = (Arc::new(Mutex::new(Vec::<Value>::new())), Arc::new(Mutex::new(true)));
    let (kept, is_refusing) = (Arc::clone(&received), Arc::clone(&refusing));
    let receive = move |headers: HeaderMap, body: Bytes| async move {
        standardwebhooks::Webhook::new(SECRET).unwrap().verify(&body, &headers).unwrap();
        let event: Value = serde_json::from_slice(&body).unwrap();
        assert_eq!(event["id"], headers["webhook-id"].to_str().unwrap());
        if event["type"] == "link.changed" && *is_refusing.lock().unwrap() {
            return StatusCode::INTERNAL_SERVER_ERROR;
        }
        kept.lock().unwrap().push(event);
        StatusCode::NO_CONTENT
    };
    let (receiver, broker) =
        tokio::join!(Stub::start(axum::Router::new().fallback(receive)), Broker::start());
    let secrets = format!("whsec_{},{SECRET}", "A".repeat(32));
    let mut origin =
        Origin::start(&[("HOPLINE_WEBHOOK_URL", &receiver.url), ("HOPLINE_WEBHOOK_SECRET", &secrets)]).await;
    broker.attach(&mut origin);
    stdout_of(&mut origin.ingest(&["relay", "--once"]));
    let got = |code: &str| types_for(code, &received.lock().unwrap());

    let [edited, other] = origin.api.mint_many(2).await.try_into().unwrap();
    origin
        .api
        .edit(&edited, json!({ "longUrl": URL, "expiresAt": "2001-01-01T00:00:00Z" }))
        .await
        .expect(200);
    origin.run(&["job", "expire"]);
    origin.run(&["abuse", "takedown", "--code", &edited]);
    origin.api.delete(&other).await;
    eventually("the other link's events arrive", async || {
        got(&other) == ["created", "deleted"] && !got(&edited).is_empty()
    })
    .await;
    assert_eq!(got(&edited), ["created"]);
    assert!(origin.run(&["events", "status"]).contains("kafka: 6 waiting"));
    *refusing.lock().unwrap() = false;
    eventually("the rest arrive", async || got(&edited).len() == 4).await;
    stdout_of(&mut origin.ingest(&["relay", "--once"]));
    origin.run(&["erase", "--code", &edited]);
    eventually("the erasure arrives", async || got(&edited).len() == 5).await;
    stdout_of(&mut origin.ingest(&["relay", "--once"]));

    let on_topic: Vec<Value> = broker
        .messages(LINKS)
        .iter()
        .map(|message| serde_json::from_slice(message.payload().unwrap()).unwrap())
        .collect();
    for types in [got(&edited), types_for(&edited, &on_topic)] {
        assert_eq!(types, ["created", "changed", "expired", "taken_down", "erased"]);
    }
    let schema =
        serde_json::from_slice(&std::fs::read(repository().join("docs/schemas/links.v1.json")).unwrap())
            .unwrap();
    on_topic.iter().for_each(|event| jsonschema::validate(&schema, event).unwrap());

    origin.api.shorten(URL).await;
    origin.run(&["events", "forget", "kafka"]);
    assert!(!origin.run(&["events", "status"]).contains("kafka"));
}
