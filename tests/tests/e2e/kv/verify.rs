use hopline_tests::fake_kv::{Fault, KvServer};
use serde_json::{Value, json};

use super::{origin_with_unpublished_links, run, succeed};

#[tokio::test]
async fn verify_finds_drift_and_removes_unknown_keys_only_when_asked() {
    let (kv, (mut origin, codes)) = tokio::join!(KvServer::start(), origin_with_unpublished_links(250));
    origin.set("HOPLINE_KV_URL", &kv.url);
    succeed(&origin, &["kv", "backfill"]).await;
    succeed(&origin, &["kv", "verify"]).await;
    let right = kv.kv().values.clone();
    {
        let mut kv = kv.kv();
        kv.values.remove(&codes[0]);
        kv.values.insert(codes[1].clone(), r#"{"v":1,"url":"https://example.com/old"}"#.into());
        kv.values.extend([("no-such-link".into(), "x".into()), ("other:app".into(), "y".into())]);
        kv.faults.extend([Fault::HtmlError, Fault::NoSuccessUnder200]);
    }

    let (success, output) = run(&origin, &["kv", "verify", "--json"]).await;
    let findings = &serde_json::from_str::<Value>(output.lines().next().unwrap()).unwrap()["findings"];
    let found = ["missing", "stale", "unknown"].map(|kind| findings[kind]["keys"].clone());
    assert_eq!(
        (success, found),
        (false, [json!([codes[0]]), json!([codes[1]]), json!(["no-such-link", "other:app"])])
    );

    let (success, output) = run(&origin, &["kv", "verify", "--repair"]).await;
    assert!(!success && output.contains("--remove-unknown"), "{output}");
    assert_eq!((kv.key_count(), kv.value(&codes[1])), (252, right.get(&codes[1]).cloned()));

    succeed(&origin, &["kv", "verify", "--remove-unknown"]).await;
    assert_eq!(kv.kv().values, right);
    succeed(&origin, &["kv", "verify"]).await;
}
