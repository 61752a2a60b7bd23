//! Stats for a link with a year of clicks.

use std::time::Instant;

use hopline_store::now;
use hopline_tests::Origin;
use hopline_tests::logs::{self, CHROME, IPHONE};
use hopline_tests::services::ClickHouse;
use rand::rngs::StdRng;
use rand::{RngExt, SeedableRng};
use serde_json::json;

use crate::machine::median;

const DAY_MINUTES: i64 = 1_440;
const ROUNDS: usize = 9;

pub async fn run() {
    println!("\nStats over HTTP for a link clicked every minute for a year, with every click's details kept");
    let (clickhouse, logs) = (ClickHouse::start().await, year_of_logs());
    for (sink, url) in [("SQLite", ""), ("ClickHouse", &clickhouse.url)] {
        let origin = Origin::start(&[("HOPLINE_CLICKHOUSE_URL", url)]).await;
        origin.api.mint(json!({ "longUrl": "https://example.com/", "customAlias": "all-year" })).await;
        origin.run(&["clicks", "load", "--sample-rate", "1", logs.path().to_str().unwrap()]);
        for (name, query) in
            [("by day", "tz=Asia/Kathmandu"), ("by hour", "tz=America/New_York&interval=hour")]
        {
            let path =
                format!("urls/all-year/stats?from={}&{query}", hopline_tests::time_in(-366 * 86_400_000));
            let mut millis = Vec::new();
            for _ in 0..ROUNDS {
                let started = Instant::now();
                let reply = origin.api.get(&path).await;
                millis.push(started.elapsed().as_secs_f64() * 1_000.0);
                assert_eq!(reply.expect(200)["clicks"], 365 * DAY_MINUTES);
            }
            println!(
                "  {:34} {:7.1} ms, and {:.1} ms the first time",
                format!("{sink}, {name}"),
                median(millis.clone()),
                millis[0]
            );
        }
    }
}

fn year_of_logs() -> tempfile::TempDir {
    let (folder, mut random, end) = (tempfile::tempdir().unwrap(), StdRng::seed_from_u64(1), now());
    for day in 0..365 {
        let line = |minute| {
            let mut one_of = |count: f64| count.powf(random.random()) as u32;
            let visitor = json!({
                "ClientCountry": one_of(100.0).to_string(),
                "ClientCity": format!("City {}", one_of(2_000.0)),
                "ClientRequestReferer": format!("https://site{}.example/", one_of(300.0)),
                "EdgeColoCode": one_of(200.0).to_string(),
                "ClientRequestUserAgent": if random.random() { CHROME } else { IPHONE },
            });
            logs::with(logs::click("all-year", end - (day * DAY_MINUTES + minute) * 60_000), visitor)
        };
        let lines: Vec<_> = (0..DAY_MINUTES).map(line).collect();
        std::fs::write(folder.path().join(format!("{day}.log.gz")), logs::gzip(logs::ndjson(&lines)))
            .unwrap();
    }
    folder
}
