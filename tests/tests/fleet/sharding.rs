//! Holds what MySQL is really sent against the VSchema, since Vitess itself cannot run here.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use hopline_store::shard_of;
use hopline_tests::{repository, send, visit};
use reqwest::Method;
use serde_json::{Value, json};

use crate::{Fleet, URL};

/// Each table's shard key, if it has one.
fn vschema() -> BTreeMap<String, Option<String>> {
    let tables = |keyspace| {
        let file = std::fs::read(repository().join(format!("infra/vitess/{keyspace}.vschema.json"))).unwrap();
        serde_json::from_slice::<Value>(&file).unwrap()["tables"].as_object().unwrap().clone()
    };
    let key = |table: &Value| table["column_vindexes"][0]["column"].as_str().map(Into::into);
    ["links", "shared"].into_iter().flat_map(tables).map(|(name, table)| (name, key(&table))).collect()
}

#[tokio::test]
async fn minting_and_redirects_name_their_shard_and_each_transaction_stays_on_one() {
    let webhook = [
        ("HOPLINE_WEBHOOK_URL", "http://127.0.0.1:9/"),
        ("HOPLINE_WEBHOOK_SECRET", "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw"),
    ];
    let mut fleet = Fleet::<1>::start(&[&webhook[..], &[("HOPLINE_JOBS", "off")]].concat()).await;
    fleet.valkey.process.kill();
    let (origin, vschema) = (&fleet.origins[0], vschema());
    let database = origin.settings["HOPLINE_DATABASE_URL"].rsplit('/').next().unwrap();
    let tables = fleet.mysql.query(&format!("SHOW TABLES FROM {database}")).await.concat();
    assert_eq!(tables.iter().collect::<BTreeSet<_>>(), vschema.keys().collect());

    fleet.mysql.record_statements().await;
    let api = &origin.sibling().await.api;
    let rich = json!({ "longUrl": URL, "title": "Some words", "tags": ["a"], "maxClicks": 2, "customAlias": "my-link" });
    let bulk = json!({ "links": vec![json!({ "longUrl": URL, "tags": ["b"] }); 400] });
    send(api.request(Method::POST, "shorten").header("idempotency-key", "one").json(&rich)).await.expect(201);
    api.post("shorten", rich).await.problem(409, "alias_taken");
    let results =
        send(api.request(Method::POST, "shorten/bulk").header("idempotency-key", "two").json(&bulk))
            .await
            .expect(200);
    let mut codes: Vec<_> = results["results"]
        .as_array()
        .unwrap()
        .iter()
        .map(|link| link["shortCode"].as_str().unwrap())
        .collect();
    codes.extend(["my-link", "unknown"]);
    for (code, status) in [("my-link", 302), ("my-link", 302), ("unknown", 404), (codes[0], 302)] {
        assert_eq!(visit(&origin.url, code).await.status, status);
    }
    assert_eq!(api.delete(codes[1]).await.status, 204);

    let (mut open, mut checked) = (HashMap::<String, BTreeSet<_>>::new(), 0);
    let statements = fleet.mysql.statements().await;
    let own_connection = statements.last().unwrap().0.clone();
    for (connection, statement) in statements {
        assert!(
            !statement.contains("sql_mode") || connection == own_connection,
            "Vitess refuses: {statement}"
        );
        let words: Vec<_> = statement.split([' ', '\n', '(', ')', ',']).collect();
        let table =
            words.windows(2).find(|pair| ["FROM", "INTO", "UPDATE"].contains(&pair[0])).map(|pair| pair[1]);
        // Off any request's path: the poll for changes, and the look that precedes writing clicks.
        let is_background = words[0] == "SELECT" && matches!(table, Some("link_changes" | "click_barriers"));
        let shards: BTreeSet<_> = match table.and_then(|table| vschema.get(table)) {
            Some(Some(key)) if !is_background => {
                checked += 1;
                let is_named = statement.starts_with("INSERT")
                    || statement.contains(&format!("{key} = '"))
                    || statement.contains(&format!("({key}, domain) IN"));
                let values = if key == "code" { &codes[..] } else { &["one", "two"] };
                let shards: BTreeSet<_> = values
                    .iter()
                    .filter(|value| statement.contains(&format!("'{value}'")))
                    .map(|value| Some(shard_of(value)))
                    .collect();
                assert!(is_named && !shards.is_empty(), "no shard key in: {statement}");
                shards
            }
            Some(None) => [None].into(),
            _ => BTreeSet::new(),
        };
        match (statement.as_str(), open.get_mut(&connection)) {
            ("BEGIN", _) => drop(open.insert(connection, BTreeSet::new())),
            ("COMMIT" | "ROLLBACK", _) => drop(open.remove(&connection)),
            (_, Some(touched)) => {
                touched.extend(shards);
                assert!(touched.len() <= 1, "a second shard in one transaction: {statement}");
            }
            (_, None) => assert!(
                !["INSERT", "UPDATE", "DELETE"].contains(&words[0]),
                "outside a transaction: {statement}"
            ),
        }
    }
    assert!(checked > 600, "{checked}");
}
