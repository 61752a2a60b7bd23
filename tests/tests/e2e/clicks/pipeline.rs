//! Bucket, ingest, Kafka, consumer and sink together: totals stay exact through every fault.

use std::process::Command;
use std::time::Duration;

use hopline_store::now;
use hopline_tests::logs::{ADDRESSES, Traffic};
use hopline_tests::services::{Broker, Bucket, CLICKS, ClickHouse, TOTALS};
use hopline_tests::{Origin, Process, eventually, repository, stdout_of, time_in};
use rand::RngExt;
use rdkafka::Message;
use serde_json::Value;

use super::{HOUR, link_stats, origin_with, status, totals};

struct Pipeline {
    origin: Origin,
    bucket: Bucket,
    broker: Broker,
    clickhouse: Option<ClickHouse>,
    ingest: Process,
    consumer: Process,
    /// The logs of processes that have been replaced.
    old_logs: String,
    traffic: Traffic,
    files: u64,
}

#[tokio::test]
async fn totals_stay_exact_in_the_sql_sink() {
    Pipeline::start(None).await.suffer_every_fault().await;
}

#[tokio::test]
async fn totals_stay_exact_in_clickhouse() {
    Pipeline::start(Some(ClickHouse::start().await)).await.suffer_every_fault().await;
}

impl Pipeline {
    async fn start(clickhouse: Option<ClickHouse>) -> Self {
        let (mut origin, bucket, broker) =
            tokio::join!(origin_with(clickhouse.as_ref()), Bucket::start(), Broker::start());
        bucket.attach(&mut origin);
        broker.attach(&mut origin);
        let traffic = Traffic::new(&origin.api.mint_many(20).await);
        let [ingest, consumer] =
            ["run", "consume"].map(|command| Process::spawn(&mut origin.ingest(&[command])));
        Self {
            origin,
            bucket,
            broker,
            clickhouse,
            ingest,
            consumer,
            old_logs: String::new(),
            traffic,
            files: 0,
        }
    }

    async fn suffer_every_fault(mut self) {
        self.kill_at_random_moments().await;
        self.expect_exact("kill -9").await;

        self.broker.stop();
        self.deliver(1, HOUR).await;
        eventually("ingest misses the broker", async || self.ingest.log().contains("Kafka did not take"))
            .await;
        self.broker.resume().await;
        self.expect_exact("a broker outage").await;

        self.set_sink_working(false).await;
        self.deliver(2, HOUR).await;
        eventually("the consumer misses the sink", async || self.consumer.log().contains("will try again"))
            .await;
        self.set_sink_working(true).await;
        self.expect_exact("a sink outage").await;

        self.deliver(1, 40 * HOUR).await;
        self.expect_exact("a late file with an earlier name").await;

        let mut replay = self.origin.ingest(&["replay", "--keep-first", "0", "--sample-rate", "10%"]);
        let summary = stdout_of(replay.args(["--from", &time_in(-48 * HOUR), "--to", &time_in(0)]));
        assert!(summary.starts_with(&format!("Files counted: {},", self.files)), "{summary}");
        self.expect_exact("a replay").await;

        self.expect_the_example_consumer_to_agree().await;
        self.expect_no_full_address().await;
    }

    async fn deliver(&mut self, files: u64, age: i64) {
        for _ in 0..files {
            self.bucket.put(self.traffic.file(now() - age, 1_000)).await;
            self.files += 1;
        }
    }

    /// Each is killed a random time after it is seen at work, so the kill falls among its writes.
    async fn kill_at_random_moments(&mut self) {
        for _ in 0..3 {
            let (counted, stored) =
                (status(&self.origin)["filesCounted"].clone(), totals(&self.origin.api).await);
            self.deliver(5, HOUR).await;
            let delays = [(); 2].map(|()| Duration::from_millis(self.traffic.random.random_range(0..120)));
            let kill_ingest = async {
                eventually("ingest works", async || status(&self.origin)["filesCounted"] != counted).await;
                tokio::time::sleep(delays[0]).await;
                replace(&mut self.ingest, self.origin.ingest(&["run"]))
            };
            let kill_consumer = async {
                eventually("the consumer works", async || totals(&self.origin.api).await != stored).await;
                tokio::time::sleep(delays[1]).await;
                replace(&mut self.consumer, self.origin.ingest(&["consume"]))
            };
            let logs = tokio::join!(kill_ingest, kill_consumer);
            self.old_logs.extend([logs.0, logs.1]);
        }
    }

    async fn set_sink_working(&mut self, working: bool) {
        match &mut self.clickhouse {
            Some(clickhouse) if working => clickhouse.restart().await,
            Some(clickhouse) => clickhouse.process.kill(),
            None => {
                let [from, to] = if working { ["away", "click_samples"] } else { ["click_samples", "away"] };
                let rename = hopline_store::sql!(format!("ALTER TABLE {from} RENAME TO {to}"));
                self.origin.store().await.run(rename).await.unwrap();
            }
        }
    }

    /// Waits until nothing is left to do, so that a duplicate still on its way cannot hide.
    async fn expect_exact(&self, after: &str) {
        eventually(&format!("all is counted after {after}"), async || {
            status(&self.origin)["filesCounted"] == self.files
        })
        .await;
        eventually(&format!("all is consumed after {after}"), async || self.broker.is_consumed()).await;
        assert_eq!(totals(&self.origin.api).await, self.traffic.truth, "after {after}");
    }

    async fn expect_the_example_consumer_to_agree(&self) {
        let script = repository().join("docs/examples/consumer.py");
        let links: Value =
            serde_json::from_str(&stdout_of(Command::new("python3").arg(script).arg(&self.broker.address)))
                .unwrap();
        for code in self.traffic.truth.keys() {
            let (stats, link) = (link_stats(&self.origin.api, code, "").await, &links[format!("/{code}")]);
            let shares = stats["breakdowns"]["country"]["values"].as_array().unwrap();
            let countries: Value = shares
                .iter()
                .map(|share| (share["value"].as_str().unwrap(), share["clicks"].clone()))
                .collect();
            assert_eq!((&link["clicks"], &link["countries"]), (&stats["clicks"], &countries));
            assert!(
                shares.iter().all(|share| share["clicks"].as_u64().unwrap() % 10 == 0),
                "a weight from before the replay is left"
            );
        }
    }

    async fn expect_no_full_address(&self) {
        let mut places =
            vec![self.old_logs.clone(), self.ingest.log(), self.consumer.log(), self.origin.process.log()];
        let text = |bytes: &[u8]| String::from_utf8_lossy(bytes).into_owned();
        for topic in [CLICKS, TOTALS] {
            places.extend(self.broker.messages(topic).iter().map(|record| text(record.payload().unwrap())));
        }
        let mut tables = String::new();
        for file in std::fs::read_dir(self.origin.folder.path()).unwrap() {
            tables += &text(&std::fs::read(file.unwrap().path()).unwrap());
        }
        let (samples, store) = (
            hopline_store::sql!("SELECT network, user_agent, referrer FROM click_samples"),
            self.origin.store().await,
        );
        tables += &samples
            .all(&store, |row| {
                (0..3_usize).map(|column| row.get::<String>(column)).collect::<Result<String, _>>()
            })
            .await
            .unwrap()
            .concat();
        if let Some(clickhouse) = &self.clickhouse {
            tables += &clickhouse.query("SELECT * FROM click_samples_raw").await;
        }
        assert!(tables.contains("203.0.113.0/24") && tables.contains("2001:db8:1::/48"));
        places.push(tables);
        assert!(!places.iter().any(|place| ADDRESSES.iter().any(|address| place.contains(address))));
    }
}

/// Kills the process, starts another in its place, and gives the first one's log.
fn replace(process: &mut Process, mut command: Command) -> String {
    process.kill();
    std::mem::replace(process, Process::spawn(&mut command)).log()
}
