//! Every part of a fleet with one origin, and how each is brought back.

use std::fs::File;
use std::io::Write;
use std::net::SocketAddr;
use std::path::PathBuf;
use std::time::Duration;

use clap::ValueEnum;
use hopline_tests::fake_kv::KvServer;
use hopline_tests::services::{Broker, Bucket, MySql, Valkey, new_database};
use hopline_tests::{Origin, Process, Workerd, free_port};

use crate::relay;

/// How long the broker waits for a silent consumer. If a session ends while Tansu is frozen, it keeps a
/// lost member as the group's leader and assigns nothing again.
pub fn consumer_session(frozen_for: Duration) -> Duration {
    frozen_for + Duration::from_secs(8)
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
pub enum Part {
    Origin,
    Mysql,
    Valkey,
    KvApi,
    Bucket,
    Broker,
    Ingest,
    Consumer,
}

impl Part {
    pub fn name(self) -> String {
        self.to_possible_value().unwrap().get_name().into()
    }
}

pub struct Stack {
    pub edge: Workerd,
    pub origin: Origin,
    pub kv: KvServer,
    pub bucket: Bucket,
    pub broker: Broker,
    pub log_folder: PathBuf,
    ingest: Process,
    consumer: Process,
    kv_api: Process,
    kv_api_address: SocketAddr,
    valkey: Valkey,
    mysql: MySql,
}

impl Stack {
    pub async fn start(frozen_for: Duration) -> Self {
        let log_folder = std::env::current_exe().unwrap().with_file_name("chaos-logs");
        let _ = std::fs::remove_dir_all(&log_folder);
        std::fs::create_dir(&log_folder).unwrap();

        let (mysql, valkey, bucket, kv) =
            tokio::join!(MySql::start(), Valkey::start(), Bucket::start(), KvServer::start());
        let broker = Broker::durable().await;
        let kv_api_address = SocketAddr::from(([127, 0, 0, 1], free_port()));
        let kv_api = relay::start(kv_api_address, kv.address).await;
        let mut origin = Origin::start(&[
            ("HOPLINE_DATABASE_URL", &new_database(&mysql.url).await),
            ("HOPLINE_CACHE_URL", &valkey.url),
            ("HOPLINE_KV_URL", &kv.url.replace(&kv.address.to_string(), &kv_api_address.to_string())),
            // The background check would mend the very drift that the verdict looks for.
            ("HOPLINE_KV_CHECK_SECONDS", "0"),
            ("HOPLINE_PUBLIC_URL", "https://go.example"),
            // Only totals are checked, and a debug build of the broker is slow.
            ("HOPLINE_KEEP_FIRST", "0"),
        ])
        .await;
        bucket.attach(&mut origin);
        broker.attach(&mut origin);
        // Of two values for a property, the later one holds.
        let session = consumer_session(frozen_for).as_millis();
        let properties = &origin.settings["HOPLINE_KAFKA_PROPERTIES"];
        origin.set("HOPLINE_KAFKA_PROPERTIES", &format!("{properties}; session.timeout.ms={session}"));
        let [ingest, consumer] = ["run", "consume"].map(|job| Process::spawn(&mut origin.ingest(&[job])));
        let edge = Workerd::edge(&origin.url, &kv, &[]).await;
        Self {
            edge,
            origin,
            kv,
            bucket,
            broker,
            log_folder,
            ingest,
            consumer,
            kv_api,
            kv_api_address,
            valkey,
            mysql,
        }
    }

    pub fn process(&mut self, part: Part) -> &mut Process {
        match part {
            Part::Origin => &mut self.origin.process,
            Part::Mysql => &mut self.mysql.process,
            Part::Valkey => &mut self.valkey.process,
            Part::KvApi => &mut self.kv_api,
            Part::Bucket => &mut self.bucket.process,
            Part::Broker => self.broker.process().unwrap(),
            Part::Ingest => &mut self.ingest,
            Part::Consumer => &mut self.consumer,
        }
    }

    pub fn kill(&mut self, part: Part) {
        self.process(part).kill();
        // The Worker's reads fail too, so that every visit falls through.
        self.kv.kv().down = part == Part::KvApi;
    }

    pub async fn restart(&mut self, part: Part) {
        self.keep_log(part);
        match part {
            Part::Origin => self.origin.restart().await,
            Part::Mysql => self.mysql.restart().await,
            Part::Valkey => self.valkey.restart().await,
            Part::KvApi => {
                self.kv.kv().down = false;
                self.kv_api = relay::start(self.kv_api_address, self.kv.address).await;
            }
            Part::Bucket => self.bucket.restart().await,
            Part::Broker => self.broker.resume().await,
            Part::Ingest => self.ingest = Process::spawn(&mut self.origin.ingest(&["run"])),
            Part::Consumer => self.consumer = Process::spawn(&mut self.origin.ingest(&["consume"])),
        }
    }

    fn keep_log(&mut self, part: Part) {
        let log = self.process(part).log();
        self.append_log(&part.name(), &log);
    }

    /// It also runs on the way out of a panic, so it must not raise another.
    fn append_log(&self, name: &str, log: &str) {
        let file =
            File::options().create(true).append(true).open(self.log_folder.join(format!("{name}.log")));
        let _ = file.and_then(|mut file| file.write_all(log.as_bytes()));
    }
}

impl Drop for Stack {
    fn drop(&mut self) {
        Part::value_variants().iter().for_each(|part| self.keep_log(*part));
        self.append_log("edge", &self.edge.process.log());
    }
}
