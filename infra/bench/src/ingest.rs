//! Reading log files.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use hopline_clicks::Sampling;
use hopline_clicks::logpush::Parser;
use hopline_store::now;
use hopline_tests::logs::{self, Traffic};
use hopline_tests::services::{Broker, Bucket};
use hopline_tests::{Origin, stdout_of, time_in};
use rand::RngExt;
use serde_json::json;

use crate::machine::{median, on_core, peak_megabytes};

const LINES: usize = 1_000_000;
const LINKS: usize = 10_000;
const ROUNDS: usize = 5;
const FLAT: Sampling = Sampling { keep_first: 0, one_in: 100 };

pub async fn run() {
    let (mut origin, bucket, broker) = tokio::join!(Origin::start(&[]), Bucket::start(), Broker::start());
    let (file, distinct) =
        (origin.folder.path().join("zipf.log.gz"), origin.folder.path().join("distinct.log.gz"));
    let (mut traffic, time) = (Traffic::new(&origin.api.mint_many(LINKS).await), now() - 3_600_000);
    let bytes = write_log(&file, |_| {
        let address = std::net::Ipv4Addr::from_bits(traffic.random.random());
        let (millis, fetches) =
            (traffic.random.random_range(1..40), u8::from(traffic.random.random_bool(0.01)));
        let fields = json!({
            "ClientIP": address, "EdgeTimeToFirstByteMs": millis, "WorkerSubrequestCount": fetches, "VerifiedBotCategory": "",
        });
        logs::with(traffic.line(time), fields)
    });
    bucket.attach(&mut origin);
    broker.attach(&mut origin);
    bucket.put((logs::key_at(time, 0), std::fs::read(&file).unwrap())).await;

    let mut commands =
        [Command::new("gzip"), Command::new(std::env::current_exe().unwrap()), origin.ingest(&["replay"])];
    commands[0].arg("-dc").arg(&file);
    commands[1].arg("--digest").arg(&file);
    commands[2].args(["--keep-first", "0", "--from", &time_in(-7_200_000), "--to", &time_in(0)]);
    let rounds: Vec<_> = (0..ROUNDS)
        .map(|_| commands.each_ref().map(|command| time_on_one_core(command).as_secs_f64()))
        .collect();
    println!(
        "\nIngest on one core: {LINES} lines, {} MB unpacked, {LINKS} links, a flat 1%",
        bytes / 1_000_000
    );
    for (index, name) in
        ["gzip -dc", "File to sampled records", "Bucket to Kafka, acknowledged"].iter().enumerate()
    {
        let seconds = median(rounds.iter().map(|round| round[index]));
        let ratio = median(rounds.iter().map(|round| round[0] / round[index]));
        println!(
            "  {name:34} {seconds:7.2} s {:10.0} lines a second {ratio:6.2} times as fast",
            LINES as f64 / seconds
        );
    }

    write_log(&distinct, |number| logs::click(&format!("{number:07}"), time));
    println!("\nPeak memory of `hopline clicks load` on {LINES} lines");
    for (name, file) in [(format!("{LINKS} links"), &file), ("Every line another link".into(), &distinct)] {
        println!("  {name:34} {:7} MB", peak_megabytes(origin.command(&["clicks", "load"]).arg(file)).await);
    }
}

/// The work that is timed, in a process of its own like gzip's.
pub fn digest(file: &Path) {
    let digest = Parser::new(FLAT).digest("bench", File::open(file).unwrap(), &Default::default()).unwrap();
    for event in digest.into_events().unwrap() {
        std::hint::black_box(hopline_clicks::Message::new("bench", 1, event.unwrap()).to_json());
    }
}

/// Gives the unpacked size.
fn write_log(file: &Path, mut line: impl FnMut(usize) -> serde_json::Value) -> u64 {
    let plain = file.with_extension("");
    let mut writer = BufWriter::new(File::create(&plain).unwrap());
    (0..LINES).for_each(|number| writeln!(writer, "{}", line(number)).unwrap());
    let bytes = writer.into_inner().unwrap().metadata().unwrap().len();
    stdout_of(Command::new("gzip").arg(plain));
    bytes
}

fn time_on_one_core(command: &Command) -> Duration {
    let started = Instant::now();
    stdout_of(on_core(0, command).stdout(Stdio::null()));
    started.elapsed()
}
