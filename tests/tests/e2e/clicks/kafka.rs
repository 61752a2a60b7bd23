//! What is on the topics.

use hopline_store::now;
use hopline_tests::logs::{Traffic, click, gzip, key_at, ndjson};
use hopline_tests::services::{Broker, Bucket, CLICKS, DEAD_LETTERS, TOTALS};
use hopline_tests::{Origin, Process, eventually, hopline_command, repository, stdout_of, time_in};
use rdkafka::Message;
use rdkafka::message::Headers;
use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use super::{HOUR, totals};
use hopline_tests::error_of;

#[tokio::test]
async fn messages_follow_their_schemas_and_unreadable_ones_are_dead_letters() {
    let (mut origin, bucket, broker) = tokio::join!(Origin::start(&[]), Bucket::start(), Broker::start());
    bucket.attach(&mut origin);
    broker.attach(&mut origin);
    let codes = origin.api.mint_many(3).await;
    let mut traffic = Traffic::new(&codes);
    bucket.put(traffic.file(now() - HOUR, 300)).await;
    bucket.put((key_at(now() - 2 * HOUR, 0), gzip(ndjson([&click("", now())])))).await;
    stdout_of(&mut origin.ingest(&["replay", "--from", &time_in(-3 * HOUR), "--to", &time_in(0)]));

    for (topic, schema) in [(CLICKS, "clicks"), (TOTALS, "totals")] {
        let schema = std::fs::read(repository().join(format!("docs/schemas/{schema}.v1.json"))).unwrap();
        let mut schema: Value = serde_json::from_slice(&schema).unwrap();
        schema["additionalProperties"] = json!(false);
        let validator = jsonschema::validator_for(&schema).unwrap();
        let mut markers = 0;
        for record in broker.messages(topic) {
            let message: Value = serde_json::from_slice(record.payload().unwrap()).unwrap();
            validator.validate(&message).unwrap();
            match message["code"].as_str() {
                Some(code) => assert_eq!(record.key(), Some(code.as_bytes())),
                None => markers += 1,
            }
        }
        assert_eq!(markers, 1, "the file with no clicks announces its generation on {topic}");
    }

    let tail = Process::spawn(&mut origin.ingest(&["tail", "--from-start", "--link", &codes[2]]));
    eventually("tail prints", async || tail.log().matches("\"type\":\"click\"").count() >= 10).await;
    assert!(!tail.log().contains(&codes[0]));

    let unreadable = ["not JSON", r#"{"v":2,"type":"file","id":"a","file":"a","generation":1}"#];
    for payload in unreadable {
        broker.produce(TOTALS, payload).await;
    }
    let _consumer = Process::spawn(&mut origin.ingest(&["consume"]));
    eventually("all is consumed", async || broker.is_consumed()).await;
    assert_eq!(totals(&origin.api).await, traffic.truth);
    let letters = broker.messages(DEAD_LETTERS);
    for payload in unreadable {
        let letter = letters.iter().find(|letter| letter.payload() == Some(payload.as_bytes())).unwrap();
        assert_eq!(
            letter.headers().unwrap().iter().map(|header| header.key).collect::<Vec<_>>(),
            ["source", "reason"]
        );
    }
}

#[tokio::test]
async fn tls_and_sasl_are_built_in_and_a_wrong_property_is_named() {
    let home = tempfile::tempdir().unwrap();
    let broker = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let tail = |properties: &str| {
        let mut command = hopline_command("hopline-ingest", home.path());
        command.args(["tail", "--kafka-brokers", &broker.local_addr().unwrap().to_string()]);
        command.args(["--kafka-password", "a;b", "--kafka-properties", properties]);
        command
    };
    let error = error_of(&mut tail("sasl.pasword=hunter2"));
    assert!(error.contains("sasl.pasword") && !error.contains("hunter2"), "{error}");

    let mut client =
        Process::spawn(&mut tail("security.protocol=sasl_ssl;sasl.mechanism=SCRAM-SHA-512;sasl.username=me"));
    tokio::select! {
        accepted = broker.accept() => {
            const TLS_HANDSHAKE: u16 = 0x1603;
            assert_eq!(accepted.unwrap().0.read_u16().await.unwrap(), TLS_HANDSHAKE);
        }
        _ = client.exit_status() => panic!("the client never connected"),
    }
}
