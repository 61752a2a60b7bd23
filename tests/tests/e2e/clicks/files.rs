//! `hopline clicks load`, and files as they really come.

use hopline_tests::Origin;
use hopline_tests::logs::{ADDRESSES, MASTODON, click, gzip, ndjson, with};
use serde_json::json;

use super::{at, counts, link_stats, load, status};
use hopline_tests::error_of;

const TIME: &str = "2025-03-21T02:00:30Z";

#[tokio::test]
async fn each_line_is_a_click_or_is_dropped_for_a_named_reason() {
    let origin = Origin::start(&[]).await;
    let code = origin.api.shorten("https://example.com/").await;
    let (millis, line) = (at(TIME), |fields| with(click(&code, at(TIME)), fields));
    let clicks = [
        json!({}),
        json!({ "EdgeStartTimestamp": millis / 1_000 }),
        json!({ "EdgeStartTimestamp": millis }),
        json!({ "EdgeStartTimestamp": (millis * 1_000_000).to_string() }),
        json!({ "EdgeStartTimestamp": TIME }),
        json!({ "EdgeStartTimestamp": "2025-03-21T03:00:30.123456789+01:00" }),
        json!({ "ClientRequestPath": null, "ClientRequestURI": format!("/{code}).?utm=1"), "EdgeResponseStatus": 301 }),
        json!({ "ClientRequestSource": null, "WorkerSubrequest": false, "WorkerScriptName": null, "ClientIP": null }),
        json!({ "ClientCity": "São \"Paulo\"", "RequestHeaders": { "a": ["b"] }, "BotScore": 99 }),
        json!({ "ClientRequestUserAgent": MASTODON }),
        json!({ "VerifiedBotCategory": "Search Engine Crawler" }),
    ];
    let dropped = [
        (
            "subrequest",
            json!({ "ClientRequestSource": "edgeWorkerFetch", "ParentRayID": "8f00000000000000" }),
        ),
        ("not_worker", json!({ "WorkerScriptName": "", "EdgeResponseStatus": 301 })),
        ("origin_route", json!({ "ClientRequestPath": "/api/v1/shorten" })),
        ("head", json!({ "ClientRequestMethod": "HEAD" })),
        ("not_redirect", json!({ "EdgeResponseStatus": 303 })),
        ("no_code", json!({ "ClientRequestPath": "/" })),
        ("missing_field", json!({ "ClientRequestHost": null })),
        ("bad_time", json!({ "EdgeStartTimestamp": "yesterday" })),
        ("malformed", json!({ "EdgeResponseStatus": "302" })),
        ("too_long", json!({ "ClientRequestReferer": "r".repeat(3 << 20) })),
    ];
    let lines: Vec<_> = dropped.iter().map(|(_, fields)| fields).chain(&clicks).cloned().map(line).collect();

    let summary = load(&origin, "all.log", ndjson(&lines));
    let once_each: serde_json::Map<_, _> =
        dropped.iter().map(|(reason, _)| (reason.to_string(), json!(1))).collect();
    assert_eq!(summary["lines"], json!({ "clicks": 11, "sampled": 11, "dropped": once_each }));
    assert_eq!(status(&origin)["lines"], summary["lines"]);
    let stats =
        link_stats(&origin.api, &code, "interval=minute&from=2025-03-21T02:00:00Z&to=2025-03-21T02:01:00Z")
            .await;
    assert_eq!(counts(&stats), [9, 2]);
    assert_eq!(stats["breakdowns"]["city"]["values"][1]["value"], "São \"Paulo\"");
    assert_eq!(stats["dataThrough"], "2025-03-21T02:01:00Z");
}

#[tokio::test]
async fn a_file_gives_the_same_clicks_however_it_was_saved() {
    let origin = Origin::start(&[]).await;
    let code = origin.api.shorten("https://example.com/").await;
    let clean = ndjson(&vec![click(&code, at(TIME)); 4]);
    let (first, rest) = clean.split_at(100);
    let windows = format!("\u{FEFF}{}\r\n", clean.replace('\n', "\r\n"));
    for (form, content) in [
        ("plain", clean.clone().into_bytes()),
        ("gzip", gzip(&clean)),
        ("two gzip members", [gzip(first), gzip(rest)].concat()),
        ("no final line break", clean.trim_end().into()),
        ("Windows", windows.clone().into()),
        ("UTF-16", windows.encode_utf16().flat_map(u16::to_le_bytes).collect()),
    ] {
        let lines = &load(&origin, "same.log.gz", content)["lines"];
        assert_eq!(lines, &json!({ "clicks": 4, "sampled": 4, "dropped": {} }), "{form}");
        assert_eq!(origin.api.link(&code).await["clicks"], 4, "{form}");
    }
    load(&origin, "same.log.gz", "");
    assert_eq!(origin.api.link(&code).await["clicks"], 0);
}

#[tokio::test]
async fn an_unusable_file_is_set_aside_with_its_reason_and_blocks_no_other() {
    let origin = Origin::start(&[]).await;
    let code = origin.api.shorten("https://example.com/").await;
    let line = click(&code, at(TIME));
    let good = ndjson(&vec![line.clone(); 500]);
    let mut wrong_checksum = gzip(&good);
    *wrong_checksum.iter_mut().nth_back(6).unwrap() ^= 0xff;
    let folder = origin.folder.path().join("logs");
    std::fs::create_dir_all(folder.join("nested")).unwrap();
    let bad = [
        ("cut.log.gz", gzip(&good)[..gzip(&good).len() - 20].to_vec(), "cut off"),
        ("cut-plain.log", good.as_bytes()[..good.len() - 20].to_vec(), "cut off"),
        ("corrupt.log.gz", wrong_checksum, "corrupt"),
        ("csv.log.gz", gzip(format!("{},go.example,GET,302\n", ADDRESSES[0])), "output_type"),
        ("array.json", json!([line]).to_string().into(), "one JSON record"),
        (
            "job.log.gz",
            gzip(ndjson([&with(line, json!({ "ClientRequestSource": null }))])),
            "ClientRequestSource; add that to output_options.field_names",
        ),
    ];
    let probe = gzip(r#"{"content":"tests"}"#);
    let others = [
        ("nested/good.log.gz", gzip(&good)),
        ("ownership-challenge-1f.txt", "a.b.c".into()),
        ("probe.gz", probe),
    ];
    for (name, content) in
        bad.iter().map(|(name, content, _)| (name, content)).chain(others.iter().map(|(a, b)| (a, b)))
    {
        std::fs::write(folder.join(name), content).unwrap();
    }

    let output = origin.command(&["clicks", "load", "logs"]).output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(!output.status.success() && !errors.contains(ADDRESSES[0]), "{errors}");
    for (name, _, reason) in &bad {
        assert!(
            errors
                .lines()
                .any(|line| line.contains(&format!("{name} is set aside")) && line.contains(reason)),
            "{name}: {errors}"
        );
    }
    assert_eq!(status(&origin)["setAside"].as_array().unwrap().len(), bad.len());
    assert_eq!(origin.api.link(&code).await["clicks"], 500);

    for _ in 0..2 {
        load(&origin, "logs/cut.log.gz", gzip(&good));
        assert_eq!(origin.api.link(&code).await["clicks"], 1_000);
    }
    assert!(error_of(&mut origin.command(&["clicks", "load", "nowhere"])).contains("cannot read nowhere"));
}

#[tokio::test]
async fn another_file_of_the_same_name_neither_replaces_the_first_nor_doubles_it() {
    let origin = Origin::start(&[]).await;
    let codes = origin.api.mint_many(2).await;
    let [first, same_size] = [0, 1].map(|link| ndjson([&click(&codes[link], at(TIME))]));
    load(&origin, "day.log", &first);
    for (name, content) in [("day.log", same_size.into_bytes()), ("day.log.gz", gzip(&first))] {
        let elsewhere = tempfile::tempdir().unwrap();
        std::fs::write(elsewhere.path().join(name), content).unwrap();
        let output = origin.command(&["clicks", "load"]).arg(elsewhere.path()).output().unwrap();
        assert!(!output.status.success() && String::from_utf8_lossy(&output.stderr).contains("rename it"));
        assert_eq!(origin.api.link(&codes[0]).await["clicks"], 1);
    }
}
