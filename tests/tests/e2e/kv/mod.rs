mod backfill;
mod client;
mod publishing;
mod verify;

use hopline_tests::Origin;
use hopline_tests::fake_kv::KvServer;
use serde_json::Value;

fn status_of(origin: &Origin, kv: &KvServer) -> Value {
    let status: Value = serde_json::from_str(&origin.run(&["kv", "status", "--json"])).unwrap();
    status["namespaces"]
        .as_array()
        .unwrap()
        .iter()
        .find(|namespace| namespace["id"] == kv.id)
        .cloned()
        .unwrap_or_default()
}

/// Runs a command while this test's own servers keep answering. Gives its success and all that it printed.
async fn run(origin: &Origin, arguments: &[&str]) -> (bool, String) {
    let mut process = hopline_tests::Process::spawn(&mut origin.command(arguments));
    (process.exit_status().await.success(), process.log())
}

async fn succeed(origin: &Origin, arguments: &[&str]) -> String {
    let (success, output) = run(origin, arguments).await;
    assert!(success, "{arguments:?}: {output}");
    output
}

/// An origin with links that are older than any namespace.
async fn origin_with_unpublished_links(count: usize) -> (Origin, Vec<String>) {
    let origin = Origin::start(&[("HOPLINE_KV_LAG_SECONDS", "0")]).await;
    let codes = origin.api.mint_many(count).await;
    origin.store().await.prune(i64::MAX).await.unwrap();
    (origin, codes)
}
