use hopline_tests::{Kv, Script, Workerd, visit};

use crate::load::{Contender, compare};

const CODE: &str = "aB3dE7g";

pub async fn run() {
    let constant = start(Script::JavaScript(include_str!("../baselines/constant.js")), "").await;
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
}

async fn start(script: Script<'_>, cache_seconds: &str) -> Workerd {
    let kv = Kv::JavaScript(include_str!("../baselines/kv.js"));
    let worker = Workerd::start(
        script,
        kv,
        &[("DEFAULT_HOSTS", "127.0.0.1"), ("ISOLATE_CACHE_SECONDS", cache_seconds)],
    )
    .await;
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
