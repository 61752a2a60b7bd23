//! The stats routes, asked of both sinks.

use hopline_clicks::{Event, Message, Sink, Total};
use hopline_resolve::LinkKey;
use hopline_tests::Origin;
use hopline_tests::logs::{Traffic, click, ndjson, with};
use hopline_tests::services::ClickHouse;
use serde_json::{Value, json};

use super::{HOUR, at, counts, link_stats, load, origin_with, totals};

async fn mint_aliases(origin: &Origin, codes: &[String]) {
    let other = origin.api_for("other", "write");
    for (number, code) in codes.iter().enumerate() {
        let api = if number == 1 { &other } else { &origin.api };
        api.mint(json!({ "longUrl": "https://example.com/", "customAlias": code })).await;
    }
}

#[tokio::test]
async fn both_sinks_give_the_same_answers_and_every_series_adds_up() {
    let clickhouse = ClickHouse::start().await;
    let origins = [origin_with(None).await, origin_with(Some(&clickhouse)).await];
    let codes = ["link-0", "link-1", "link-2", "link-3"].map(String::from);
    let mut traffic = Traffic::new(&codes);
    let files: Vec<_> =
        (0..12).map(|n| traffic.file(at("2025-03-07T23:59:30Z") + n * 7 * HOUR + n * 420_000, 600)).collect();
    let mut admins = Vec::new();
    for origin in &origins {
        mint_aliases(origin, &codes).await;
        for (key, content) in &files {
            load(origin, &key[9..], content);
        }
        admins.push(origin.api_for("operator", "admin"));
        assert_eq!(totals(admins.last().unwrap()).await, traffic.truth);
        assert_eq!(origin.api.link("link-0").await["clicks"], traffic.truth["link-0"][0]);
    }

    for path in
        ["urls/link-0/stats?", "urls/link-3/stats?bots=true&", "stats?", "stats?owner=default&limit=2&"]
    {
        for query in [
            "to=2025-03-12",
            "from=2025-03-08&to=2025-03-10&tz=America/New_York",
            "from=2025-03-07&to=2025-03-12&interval=hour&tz=Asia/Kathmandu",
            "from=2025-03-08T00:00:00Z&to=2025-03-10T08:57:00Z&tz=Australia/Eucla",
            "from=2025-03-07T23:59:00Z&to=2025-03-09T00:01:00Z&interval=minute",
        ] {
            let path = format!("{path}{query}");
            let answer = admins[0].get(&path).await.expect(200);
            assert!(answer == admins[1].get(&path).await.expect(200), "the sinks differ on {path}");
            let buckets = answer["series"].as_array().unwrap().iter().map(counts);
            assert_eq!(buckets.fold([0, 0], |[a, b], [c, d]| [a + c, b + d]), counts(&answer), "{path}");
            assert!(counts(&answer)[0] > 0, "{path}");
        }
    }
    let mut own = traffic.truth.clone();
    own.remove("link-1");
    for origin in &origins {
        assert_eq!(totals(&origin.api).await, own);
    }

    let viral = &link_stats(&admins[0], "link-0", "").await["breakdowns"]["country"];
    let top = &viral["values"][0];
    assert!(
        viral["exact"] == false
            && top["low"].as_u64() < top["clicks"].as_u64()
            && top["clicks"].as_u64() < top["high"].as_u64(),
        "{viral}"
    );
}

#[tokio::test]
async fn sinks_keep_the_highest_generation_whatever_the_order() {
    let clickhouse = ClickHouse::start().await;
    let origin = Origin::start(&[]).await;
    let store = origin.store().await;
    let link = |code: &str| LinkKey::new(code, "");
    let total = |generation, code: &str, clicks| {
        Message::new(
            "a.log.gz",
            generation,
            Event::Total(Total::new(link(code), at("2025-01-01T00:00:00Z") / 60_000, [clicks, 0])),
        )
    };
    for sink in
        [Sink::sql(store.clone()), Sink::new(store.clone(), Some(&clickhouse.url.parse().unwrap()), None)]
    {
        for (batch, expected) in [
            (vec![total(2, "a", 5), total(2, "b", 1), total(2, "a", 5)], [5, 1]),
            (vec![total(1, "a", 9), total(2, "a", 5)], [5, 1]),
            (vec![total(3, "a", 4), total(2, "b", 1)], [4, 0]),
            (vec![Message::new("a.log.gz", 4, Event::File)], [0, 0]),
            (vec![total(3, "a", 4)], [0, 0]),
        ] {
            sink.write(&batch).await.unwrap();
            for _ in ["from the raw rows", "from the summary"] {
                let clicks = sink.clicks(&[link("a"), link("b")]).await.unwrap();
                assert_eq!(
                    ["a", "b"].map(|code| clicks.get(&link(code)).copied().unwrap_or(0)),
                    expected,
                    "{batch:?}"
                );
                sink.summarise().await.unwrap();
            }
        }
    }
}

#[tokio::test]
async fn days_are_the_askers_and_csv_keeps_text_as_text() {
    let origin = Origin::start(&[]).await;
    let code = origin.api.shorten("https://example.com/").await;
    let line = with(click(&code, at("2025-03-21T02:00:00Z")), json!({ "ClientCity": "=1+1,\"x\"" }));
    load(&origin, "one.log", ndjson([&line]));

    let query = "from=2025-03-19&to=2025-03-21&tz=America/New_York";
    let day = |day, clicks| json!({ "start": format!("2025-03-{day}T00:00:00-04:00"), "clicks": clicks, "botClicks": 0 });
    assert_eq!(
        link_stats(&origin.api, &code, query).await["series"],
        json!([day(19, 0), day(20, 1), day(21, 0)])
    );
    let all_time = link_stats(&origin.api, &code, "").await;
    assert_eq!(
        (&all_time["series"][0]["start"], &all_time["topLinks"]),
        (&json!("2025-03-21T00:00:00Z"), &Value::Null)
    );

    let csv = origin.api.get(&format!("urls/{code}/stats?{query}&format=csv")).await;
    assert!(csv.header("content-type").starts_with("text/csv"));
    for row in [
        "section,value,clicks,botClicks,exact,low,high",
        "series,2025-03-20T00:00:00-04:00,1,0,true,,",
        r#"city,"'=1+1,""x""",1,,true,1,1"#,
    ] {
        assert!(csv.body.lines().any(|line| line == row), "{row} is not in\n{}", csv.body);
    }

    for query in [
        "tz=Mars/Olympus",
        "from=yesterday",
        "from=2025-01-02&to=2025-01-01",
        "from=25-01-01",
        "interval=week",
        "from=2001-01-01&interval=minute",
    ] {
        origin.api.get(&format!("urls/{code}/stats?{query}")).await.problem(400, "invalid_query");
    }
    let stranger = origin.api_for("stranger", "read");
    stranger.get(&format!("urls/{code}/stats")).await.problem(404, "not_found");
    stranger.get("stats?owner=default").await.problem(403, "insufficient_scope");
}

#[tokio::test]
async fn the_queries_on_the_analysts_page_run() {
    let clickhouse = ClickHouse::start().await;
    let origin = origin_with(Some(&clickhouse)).await;
    load(&origin, "one.log", ndjson([&click("my-link", at("2025-03-21T23:30:00Z"))]));
    let page = std::fs::read_to_string(hopline_tests::repository().join("docs/analysts.md")).unwrap();
    let mut answers = Vec::new();
    for block in page.split("```sql").skip(1) {
        answers.push(clickhouse.query(block.split("```").next().unwrap()).await);
    }
    assert_eq!(answers, ["2025-03-22\t1\n", "NZ\t1\t0\n"]);
}
