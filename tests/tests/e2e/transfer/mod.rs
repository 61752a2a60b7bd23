mod formats;
mod moving;
mod round_trip;

use hopline_tests::{Origin, error_of, repository, visit};
use serde_json::Value;

fn sample(name: &str) -> String {
    repository().join("tests/tests/e2e/transfer/samples").join(name).display().to_string()
}

/// Saves a file where the origin's commands run.
fn save(origin: &Origin, name: &str, content: impl AsRef<[u8]>) {
    std::fs::write(origin.folder.path().join(name), content).unwrap();
}

fn saved(origin: &Origin, name: &str) -> String {
    std::fs::read_to_string(origin.folder.path().join(name)).unwrap()
}

/// Gives the summary, having checked that the exit status agrees with it.
#[track_caller]
fn import(origin: &Origin, arguments: &[&str]) -> Value {
    let output = origin.command(&[&["import", "--json"], arguments].concat()).output().unwrap();
    let summary: Value = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| panic!("{output:?}"));
    assert_eq!(
        output.status.success(),
        summary.get("failed").unwrap_or(&summary["rejected"]) == 0,
        "{output:?}"
    );
    summary
}

/// Links created, links unchanged and rows rejected.
fn counts(summary: &Value) -> [u64; 3] {
    ["created", "unchanged", "rejected"].map(|name| summary[name].as_u64().unwrap())
}

#[track_caller]
fn assert_stops(origin: &Origin, arguments: &[&str], cause: &str) {
    let message = error_of(&mut origin.command(&[&["import"], arguments].concat()));
    assert!(message.contains(cause), "{message}");
}

fn exported(origin: &Origin) -> Vec<Value> {
    origin
        .run(&["export", "--format", "jsonl"])
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect()
}

async fn location(origin: &Origin, code: &str) -> String {
    visit(&origin.url, code).await.header("location").into()
}

#[tokio::test]
async fn a_campaigns_source_column_is_not_taken_for_the_code() {
    let origin = Origin::start(&[]).await;
    save(
        &origin,
        "a.csv",
        "Short link,Destination URL,Source\n127.0.0.1/printed,https://example.com/a,flyer\n",
    );
    save(&origin, "b.csv", "URL,Source,Medium\nhttps://example.com/b,flyer,print\n");
    for file in ["a.csv", "b.csv"] {
        assert_eq!(counts(&import(&origin, &[file, "--domain", "default"])), [1, 0, 0]);
    }
    assert_eq!(location(&origin, "printed").await, "https://example.com/a");
    assert_eq!(visit(&origin.url, "flyer").await.status, 404);
}
