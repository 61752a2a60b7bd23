mod bucket;
mod direct;
mod files;
mod kafka;
mod pipeline;
mod stats;

use std::collections::BTreeMap;

use hopline_resolve::Millis;
use hopline_tests::services::ClickHouse;
use hopline_tests::{Api, Origin};
use serde_json::Value;

const HOUR: Millis = 3_600_000;

fn at(time: &str) -> Millis {
    time.parse::<jiff::Timestamp>().unwrap().as_millisecond()
}

async fn origin_with(clickhouse: Option<&ClickHouse>) -> Origin {
    let url = clickhouse.map_or("", |clickhouse| &clickhouse.url);
    Origin::start(&[("HOPLINE_CLICKHOUSE_URL", url), ("HOPLINE_PUBLIC_URL", "https://go.example")]).await
}

/// Writes a file into the origin's folder and loads it. Gives the command's summary.
pub fn load(origin: &Origin, name: &str, content: impl AsRef<[u8]>) -> Value {
    std::fs::write(origin.folder.path().join(name), content).unwrap();
    serde_json::from_str(&origin.run(&["clicks", "load", name, "--json"])).unwrap()
}

fn status(origin: &Origin) -> Value {
    serde_json::from_str(&origin.run(&["clicks", "status", "--json"])).unwrap()
}

fn counts(of: &Value) -> [u64; 2] {
    ["clicks", "botClicks"].map(|field| of[field].as_u64().unwrap())
}

async fn link_stats(api: &Api, code: &str, query: &str) -> Value {
    api.get(&format!("urls/{code}/stats?{query}")).await.expect(200)
}

/// People's and bots' clicks by code, in the form of `Traffic::truth`.
async fn totals(api: &Api) -> BTreeMap<String, [u64; 2]> {
    let mut totals = BTreeMap::new();
    for bots in [false, true] {
        let stats = api.get(&format!("stats?bots={bots}")).await.expect(200);
        let links = stats["topLinks"].as_array().unwrap();
        totals
            .extend(links.iter().map(|link| (link["shortCode"].as_str().unwrap().to_owned(), counts(link))));
    }
    totals
}
