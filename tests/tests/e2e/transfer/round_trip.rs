//! Hopline's own export.

use hopline_tests::{client, send};
use serde_json::json;

use super::*;

#[tokio::test]
async fn an_export_gives_an_empty_store_the_same_links() {
    let old = Origin::start(&[]).await;
    old.run(&["domain", "set", "go.example.org"]);
    let everything = json!({
        "longUrl": "https://example.com/?k=a%2fb", "customAlias": "-every-thing", "title": "'=cmd|\"x\", y", "tags": ["a, b", "c|d", "@e"],
        "expiresAt": "2090-01-01T00:00:00.123Z", "startsAt": "2020-01-01T00:00:00Z", "expiredUrl": "https://example.com/over",
        "redirectStatus": 308, "forwardQuery": true, "forwardPath": true, "maxClicks": 5, "domain": "go.example.org",
        "rules": [{ "longUrl": "https://example.com/de", "language": ["de"], "until": "2080-01-01T00:00:00Z" }],
        "split": [{ "longUrl": "https://example.com/a", "weight": 3 }],
    });
    old.api_for("alice", "write").mint(everything).await;
    old.api.mint(json!({ "longUrl": "https://example.com/secret", "customAlias": "with-password", "password": "sesame" })).await;
    let codes = old.api.mint_many(4).await;
    old.api.delete(&codes[0]).await;
    for code in &codes[1..3] {
        old.api.edit(code, json!({ "status": "paused" })).await.expect(200);
    }
    old.run(&["abuse", "takedown", "--code", &codes[2], "--reason", "phishing"]);
    old.run(&["erase", "--code", &codes[3]]);
    import(&old, &[&sample("yourls.csv")]);
    let portable = |origin: &Origin| origin.run(&["export", "--format", "jsonl"]).replace(&origin.url, "");
    let links = portable(&old);
    assert_eq!(old.run(&["export", "--owner", "alice"]).lines().count(), 2);
    assert!(links.contains("pardoned") && !old.run(&["export", "--owner", "default"]).contains("pardoned"));

    for format in ["csv", "jsonl"] {
        let (new, file) = (Origin::start(&[]).await, old.run(&["export", "--format", format]));
        assert!(format != "csv" || file.contains("\n'-every-thing,"), "{file}");
        save(&new, "links", &file);
        assert_stops(&new, &["links"], "go.example.org");
        new.run(&["domain", "set", "go.example.org"]);
        assert_eq!(counts(&import(&new, &["links"])), [8, 0, 0]);
        assert_eq!(portable(&new), links);
        let unlock = client().post(format!("{}/with-password", new.url)).body("password=sesame");
        let unlocked = send(unlock.header("content-type", "application/x-www-form-urlencoded")).await;
        assert_eq!(unlocked.header("location"), "https://example.com/secret");

        save(&old, "links", &file);
        assert_eq!(counts(&import(&old, &["links"])), [0, 8, 0]);
        assert_eq!(portable(&old), links);
    }
}
