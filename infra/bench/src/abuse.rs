//! A large takedown, and minting beside a long block list.

use std::time::Instant;

use hopline_tests::fake_kv::KvServer;
use hopline_tests::{Origin, eventually};
use serde_json::json;

use crate::load::compare;
use crate::machine::megabytes;
use crate::origin::minting;

const LINKS: usize = 10_000;
const ENTRIES: usize = 1_000_000;

pub async fn run() {
    takedown().await;
    long_list().await;
}

async fn takedown() {
    let kv = KvServer::start().await;
    let origin = Origin::start(&[("HOPLINE_KV_URL", &kv.url)]).await;
    let admin = origin.api_for("staff", "admin");
    origin.api.mint_many(LINKS).await;
    eventually("the links are published", async || kv.key_count() == LINKS).await;
    let started = Instant::now();
    admin.post("abuse/takedown", json!({ "destination": "example.com" })).await.expect(200);
    eventually("all are gone", async || kv.kv().values.values().all(|value| value.contains("gone"))).await;
    println!("\nTakedown of {LINKS} links by destination\n  In the fake KV after {:.1?}", started.elapsed());
}

async fn long_list() {
    let list = tempfile::NamedTempFile::new().unwrap();
    let entries = (0..ENTRIES).map(|number| format!("https://host{number}.example/{number}\n"));
    std::fs::write(&list, entries.collect::<String>()).unwrap();
    let one_thread = ("TOKIO_WORKER_THREADS", "1");
    let plain = Origin::start(&[one_thread]).await;
    let listed = Origin::start(&[one_thread, ("HOPLINE_BLOCK_LISTS", list.path().to_str().unwrap())]).await;
    println!(
        "\nMemory: {} MB with no list, {} MB with one",
        megabytes(&plain.process),
        megabytes(&listed.process)
    );
    compare(
        "Minting over HTTP",
        &[minting("No block list", &plain), minting(&format!("{ENTRIES} entries"), &listed)],
    );
}
