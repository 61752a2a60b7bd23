use hopline_clicks::logpush::FIELDS;
use hopline_store::now;
use hopline_tests::Origin;
use hopline_tests::logs::{click, gzip, key_at, ndjson, with};
use hopline_tests::services::{Broker, Bucket};
use serde_json::{Value, json};

use super::{Examination, closed_port};

#[tokio::test]
async fn each_check_fails_for_its_own_reason() {
    let (mut origin, bucket, broker) = tokio::join!(Origin::start(&[]), Bucket::start(), Broker::start());
    bucket.attach(&mut origin);
    broker.attach(&mut origin);
    let doctor =
        async |settings: &[(&str, &str)]| Examination::of(origin.ingest(&["doctor"]), settings).await;
    let (mut minutes_ago, closed) = ((1..10).rev(), closed_port());
    let mut deliver = async |line: &Value| {
        bucket.put((key_at(now() - minutes_ago.next().unwrap() * 60_000, 0), gzip(ndjson([line])))).await
    };

    doctor(&[]).await.fails_only("bucket", "the Logpush job is enabled");
    let whole = with(click("abc", now()), json!({ "VerifiedBotCategory": "", "WorkerSubrequestCount": 0 }));
    deliver(&with(whole.clone(), json!({ "ClientRequestHost": null }))).await;
    doctor(&[]).await.fails_only("log fields", "lack ClientRequestHost");
    deliver(&whole).await;
    let partial = doctor(&[]).await;
    assert_eq!(partial.named("warning"), ["log fields"]);
    assert!(partial.detail("log fields").contains("add EdgeTimeToFirstByteMs to"));
    let whole = with(whole, json!({ "EdgeTimeToFirstByteMs": 3 }));
    assert!(FIELDS.iter().all(|field| whole.get(field).is_some()));
    deliver(&whole).await;
    assert_eq!(doctor(&[]).await.named("ok"), ["database", "bucket", "log fields", "Kafka", "sink"]);

    doctor(&[("HOPLINE_DATA", "nowhere"), ("HOPLINE_DATABASE_URL", "")])
        .await
        .fails_only("database", "no store");
    doctor(&[("HOPLINE_LOGS_SECRET_ACCESS_KEY", "wrong")])
        .await
        .fails_only("bucket", "SignatureDoesNotMatch");
    doctor(&[("HOPLINE_LOGS_URL", "s3://other")]).await.fails_only("bucket", "NoSuchBucket");
    doctor(&[("HOPLINE_KAFKA_PREFIX", "other")]).await.fails_only("Kafka", "create-topics");
    doctor(&[("HOPLINE_KAFKA_BROKERS", &closed)]).await.fails_only("Kafka", "check `kafka_brokers`");
    doctor(&[("HOPLINE_CLICKHOUSE_URL", &format!("http://{closed}"))])
        .await
        .fails_only("sink", "`clickhouse_url`");
    assert!(origin.run(&["clicks", "status", "--json"]).contains("\"filesCounted\":0"));
}
