//! Filling a namespace while links change.

use std::time::{Duration, Instant};

use hopline_tests::fake_kv::KvServer;
use hopline_tests::{Origin, Process, eventually};

use crate::machine::{median, megabytes};

const LINKS: usize = 1_000_000;
const LATENCY: Duration = Duration::from_millis(500);
const BETWEEN_DELETES: Duration = Duration::from_secs(3);

pub async fn run() {
    println!("\nBackfill of {LINKS} links by a running server, into a fake KV that takes {LATENCY:?} a call");
    let (kv, mut origin) = tokio::join!(KvServer::with_latency(LATENCY), Origin::start(&[]));
    let codes = origin.api.mint_many(LINKS).await;
    // As an hour without a namespace would.
    origin.store().await.prune(i64::MAX).await.unwrap();
    origin.set("HOPLINE_KV_URL", &kv.url);
    origin.process.terminate().await;
    origin.restart().await;

    let started = Instant::now();
    let mut command = Process::spawn(&mut origin.command(&["kv", "backfill"]));
    let (mut delays, mut peaks) = (Vec::new(), [0; 2]);
    let delete_meanwhile = async {
        for code in &codes {
            tokio::time::sleep(BETWEEN_DELETES).await;
            let sent = Instant::now();
            origin.api.delete(code).await;
            eventually("the delete lands", async || {
                kv.value(code).is_some_and(|value| value.contains("gone"))
            })
            .await;
            delays.push(sent.elapsed().as_secs_f64());
        }
    };
    let watch_memory = async {
        while command.is_running() {
            peaks = [peaks[0].max(megabytes(&origin.process)), peaks[1].max(megabytes(&command))];
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::select! { () = delete_meanwhile => {} () = watch_memory => {} }
    assert!(command.exit_status().await.success() && kv.key_count() == LINKS);

    let calls = kv.kv().account.lock().unwrap().calls;
    println!(
        "  {:.0} s and {calls} API calls, those of {} deletes included",
        started.elapsed().as_secs_f64(),
        delays.len()
    );
    println!("  Peak memory: {} MB in the server, {} MB in the command", peaks[0], peaks[1]);
    let longest = delays.iter().copied().fold(0.0, f64::max);
    println!("  From a delete to KV: {:.2} s at the median, {longest:.2} s at most", median(delays));
}
