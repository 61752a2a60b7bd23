//! From one box to MySQL.

use hopline_tests::logs::{click, ndjson};
use hopline_tests::services::{MySql, new_database};
use hopline_tests::{Origin, error_of, visit};
use serde_json::json;

use crate::URL;

#[tokio::test]
async fn a_store_is_copied_whole_into_a_database_that_was_migrated_apart() {
    let (mysql, mut origin) = tokio::join!(MySql::start(), Origin::on_sqlite(&[]));
    let database = new_database(&mysql.url).await;
    let unmigrated = ["key", "list", "--auto-migrate=off", "--database-url", &database];
    assert!(error_of(&mut origin.command(&unmigrated)).contains("run `hopline migrate`"));
    origin.run(&["migrate", "--database-url", &database]);
    origin.run(&unmigrated);

    let codes = origin.api.mint_many(2_500).await;
    for alias in ["My-Doc", "my-doc"] {
        origin
            .api
            .mint(json!({ "longUrl": URL, "customAlias": alias, "title": "Käse 🧀", "tags": ["é"] }))
            .await;
    }
    origin.api.delete(&codes[0]).await;
    std::fs::write(origin.folder.path().join("a.log"), ndjson(&[click("my-doc", 1_750_000_000_000)]))
        .unwrap();
    origin.run(&["clicks", "load", "a.log"]);
    let paths = ["urls?limit=1000", "urls?q=käse", &format!("urls/{}/history", codes[0])].map(String::from);
    let mut before = Vec::new();
    for path in &paths {
        before.push(origin.api.get(path).await.expect(200));
    }

    let copy = ["copy", "--to", &database];
    assert!(error_of(&mut origin.command(&copy)).contains("stop the server"));
    origin.process.terminate().await;
    assert!(origin.run(&copy).contains("2502"));
    assert!(error_of(&mut origin.command(&copy)).contains("empty database"));

    let name = database.rsplit('/').next().unwrap();
    mysql.query(&format!("INSERT INTO {name}.documents VALUES ('copy/unfinished', 'true')")).await;
    assert!(error_of(&mut origin.command(&unmigrated)).contains("unfinished copy"));
    origin.run(&copy);
    assert!(
        !error_of(&mut origin.command(&["copy", "--to", "mysql://me:SEC/RET@127.0.0.1/x"])).contains("SEC")
    );

    origin.set("HOPLINE_DATA", "");
    origin.set("HOPLINE_DATABASE_URL", &database);
    origin.restart().await;
    for (path, before) in paths.iter().zip(before) {
        assert_eq!(origin.api.get(path).await.expect(200), before);
    }
    assert_eq!(
        (visit(&origin.url, &codes[0]).await.status, visit(&origin.url, &codes[1]).await.status),
        (410, 302)
    );
    assert!(!codes.contains(&origin.api.shorten(URL).await));
}
