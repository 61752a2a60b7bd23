use std::process::Command;

use hopline_tests::{Kv, Script, Workerd, repository, visit};

use crate::load::{Contender, ROUND_SECONDS, compare, compare_under};
use crate::machine::cpu_millis;
use crate::paced::{Pace, ZIPF_EXPONENT, on_one_thread, zipf};

const CODE: &str = "aB3dE7g";
const LINKS: usize = 10_000;
const PER_SECOND: u32 = 5_000;
const STARTS: u32 = 40;
const CONSTANT: &str = include_str!("../baselines/constant.js");

pub async fn run() {
    let constant = start(Script::JavaScript(CONSTANT), "").await;
    let cached = start(Script::Hopline, "").await;
    compare(
        "Edge, one hot link",
        &[contender("Worker with a constant 302", &constant), contender("Hopline", &cached)],
    );

    let plain = start(Script::JavaScript(include_str!("../baselines/kv-read.js")), "").await;
    let uncached = start(Script::Hopline, "0").await;
    let contenders =
        [contender("JavaScript Worker", &plain), contender("Hopline, isolate cache off", &uncached)];
    compare("Edge, every request a KV read", &contenders);

    let (codes, order) = (Vec::from_iter((0..LINKS).map(|number| format!("{number:07}"))), zipf(LINKS));
    let title = format!("Edge, Zipf {ZIPF_EXPONENT} over {LINKS} links at {PER_SECOND} a second");
    compare_under(
        &title,
        &[contender("JavaScript Worker", &plain), contender("Hopline", &cached)],
        |contender| {
            let url = contender.url.trim_end_matches(CODE).trim_end_matches('/');
            let pace = Pace { url, per_second: PER_SECOND, seconds: ROUND_SECONDS };
            let answers = on_one_thread(async || pace.visit(&codes, &order).await);
            assert_eq!(answers.errors, 0);
            answers.millis.len() as f64
        },
    );

    size_and_start_up().await;
}

async fn size_and_start_up() {
    let mut gzip = Command::new("gzip");
    let bundle =
        gzip.current_dir(repository().join("edge/worker/build")).args(["-c", "index.js", "index_bg.wasm"]);
    println!("\nThe Worker is {:.1} KB gzipped", bundle.output().unwrap().stdout.len() as f64 / 1_000.0);
    // The system counts CPU time in coarse ticks, which a mean over many starts evens out.
    let mut extra_millis = 0.0;
    for _ in 0..STARTS {
        let with_wasm = cpu_millis(&start(Script::Hopline, "").await.process);
        let without = cpu_millis(&start(Script::JavaScript(CONSTANT), "").await.process);
        extra_millis += (with_wasm as f64 - without as f64) / f64::from(STARTS);
    }
    println!(
        "  From workerd's start to its first redirect: {extra_millis:.0} ms more CPU than a constant 302"
    );
}

async fn start(script: Script<'_>, cache_seconds: &str) -> Workerd {
    let kv = Kv::JavaScript(include_str!("../baselines/kv.js"));
    let variables = [("DEFAULT_HOSTS", "127.0.0.1"), ("ISOLATE_CACHE_SECONDS", cache_seconds)];
    let worker = Workerd::start(script, kv, &variables).await;
    assert_eq!(visit(&worker.url, CODE).await.header("location"), "https://example.com/");
    worker
}

fn contender<'a>(name: &'a str, worker: &'a Workerd) -> Contender<'a> {
    Contender {
        name,
        server: &worker.process,
        url: format!("{}/{CODE}", worker.url),
        arguments: vec![],
        finish: None,
    }
}
