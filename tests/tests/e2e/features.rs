//! Link features that the table of redirects cannot show.

use std::collections::HashSet;

use futures_util::future::join_all;
use hopline_tests::logs::with;
use hopline_tests::{EDGE_SECRET, Origin, client, send, visit};
use reqwest::Method;
use serde_json::json;

use crate::stack::Stack;

const URL: &str = "https://example.com/";

#[tokio::test]
async fn every_destination_and_condition_is_checked() {
    let origin = Origin::start(&[]).await;
    let rule = |rule| json!({ "rules": [with(json!({ "longUrl": URL }), rule)] });
    for (fields, code, field) in [
        (rule(json!({ "os": ["ios"], "longUrl": "javascript:1" })), "scheme_not_allowed", "rules[0].longUrl"),
        (
            json!({ "split": [{ "longUrl": "http://10.0.0.1/", "weight": 1 }] }),
            "private_host",
            "split[0].longUrl",
        ),
        (json!({ "expiredUrl": "example.com" }), "invalid_url", "expiredUrl"),
        (rule(json!({})), "invalid_rules", "rules[0]"),
        (rule(json!({ "country": ["UK"] })), "invalid_rules", "rules[0]"),
        (rule(json!({ "language": ["de_DE"] })), "invalid_rules", "rules[0]"),
        (rule(json!({ "os": ["beos"] })), "invalid_field", "rules[0].os[0]"),
        (json!({ "redirectStatus": 303 }), "invalid_field", "redirectStatus"),
        (json!({ "maxClicks": 0 }), "invalid_field", "maxClicks"),
        (json!({ "password": "" }), "invalid_password", "password"),
        (
            json!({ "startsAt": "2999-01-02T00:00:00Z", "expiresAt": "2999-01-01T00:00:00Z" }),
            "invalid_expiry",
            "startsAt",
        ),
    ] {
        let existing = origin.api.shorten(URL).await;
        let minted = origin.api.post("shorten", with(json!({ "longUrl": URL }), fields.clone())).await;
        for problem in [minted.expect(400), origin.api.edit(&existing, fields).await.expect(400)] {
            assert_eq!((&problem["code"], &problem["field"]), (&json!(code), &json!(field)));
        }
    }
}

#[tokio::test]
async fn a_visitor_gets_the_same_variant_at_edge_and_origin() {
    let Stack { origin, edge, kv: _kv } = Stack::start(&[], &[]).await;
    let split = ["a", "b"].map(|path| json!({ "longUrl": format!("{URL}{path}"), "weight": 1 }));
    let code = origin.api.mint(json!({ "longUrl": URL, "split": split })).await;
    origin.api.published(&code).await;
    let mut variants = HashSet::new();
    for address in (0..20).map(|number| format!("203.0.113.{number}")) {
        let at_edge =
            send(client().get(format!("{}/{code}", edge.url)).header("cf-connecting-ip", &address)).await;
        let request =
            client().get(format!("{}/{code}", origin.url)).header("hopline-edge-secret", EDGE_SECRET);
        assert_eq!(
            send(request.header("hopline-client-ip", &address)).await.header("location"),
            at_edge.header("location")
        );
        variants.insert(at_edge.header("location").to_owned());
    }
    assert_eq!(variants.len(), 2);
}

#[tokio::test]
async fn reuse_gives_one_link_under_concurrency_and_only_a_live_twin() {
    let origin = Origin::start(&[]).await;
    let reuse = |fields| origin.api.mint(with(json!({ "longUrl": URL, "reuse": true }), fields));
    let codes: HashSet<_> = join_all((0..30).map(|_| reuse(json!({})))).await.into_iter().collect();
    let [code] = <[_; 1]>::try_from(Vec::from_iter(codes)).unwrap();
    for other in
        [json!({ "forwardQuery": true }), json!({ "private": true }), json!({ "customAlias": "my-own" })]
    {
        let first = reuse(other.clone()).await;
        assert!(first != code && first == reuse(other).await);
    }
    assert_ne!(reuse(json!({ "maxClicks": 1 })).await, reuse(json!({ "maxClicks": 1 })).await);
    assert_ne!(origin.api_for("other", "write").mint(json!({ "longUrl": URL, "reuse": true })).await, code);
    origin.api.edit(&code, json!({ "status": "paused" })).await.expect(200);
    assert_ne!(reuse(json!({})).await, code);
}

#[tokio::test]
async fn history_says_who_changed_what() {
    let origin = Origin::start(&[]).await;
    origin.run(&["shorten", URL, "--alias", "my-link"]);
    origin
        .api
        .edit("my-link", json!({ "longUrl": "https://example.org/", "password": "hunter2" }))
        .await
        .expect(200);
    origin.api.edit("my-link", json!({ "title": null })).await.expect(200);
    origin.api.delete("my-link").await;
    origin.api.get(&format!("urls/my-link/history?cursor={}", i64::MIN)).await.problem(400, "invalid_query");
    let history = origin.api.get("urls/my-link/history").await.expect(200);
    let [deleted, edited, created] = &history["items"].as_array().unwrap()[..] else { panic!("{history}") };
    assert_eq!(deleted["changes"], json!({ "status": { "from": "active", "to": "deleted" } }));
    let expected = json!({ "longUrl": { "from": URL, "to": "https://example.org/" }, "hasPassword": { "from": false, "to": true } });
    assert_eq!(edited["changes"], expected);
    assert_eq!(
        (&edited["by"], &created["by"]),
        (&json!(format!("test ({})", &origin.api.key[..11])), &json!("command line"))
    );
}

#[tokio::test]
async fn a_qr_code_scans_as_the_short_url() {
    let origin = Origin::start(&[]).await;
    let code = origin.api.shorten(URL).await;
    assert!(origin.api.get(&format!("urls/{code}/qr")).await.body.contains("<svg"));
    let png =
        origin.api.request(Method::GET, &format!("urls/{code}/qr?format=png&size=200")).send().await.unwrap();
    let mut reader = png::Decoder::new(std::io::Cursor::new(png.bytes().await.unwrap())).read_info().unwrap();
    let mut pixels = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut pixels).unwrap().width as usize;
    let mut image = rqrr::PreparedImage::prepare_from_greyscale(width, width, |x, y| pixels[y * width + x]);
    assert_eq!(image.detect_grids()[0].decode().unwrap().1, format!("{}/{code}", origin.url));
}

/// The smallest MaxMind database: one node, whose left branch, 0.0.0.0/1, is in New Zealand.
fn geoip_database() -> Vec<u8> {
    let text = |text: &str| [&[0x40 | text.len() as u8], text.as_bytes()].concat();
    let map = |entries: &[(&str, Vec<u8>)]| -> Vec<u8> {
        let entries_bytes = entries.iter().flat_map(|(name, value)| [text(name), value.clone()].concat());
        std::iter::once(0xe0 | entries.len() as u8).chain(entries_bytes).collect()
    };
    let metadata = map(&[
        ("binary_format_major_version", vec![0xa1, 2]),
        ("binary_format_minor_version", vec![0xa0]),
        ("build_epoch", vec![0x01, 0x02, 1]),
        ("database_type", text("Country")),
        ("description", map(&[])),
        ("ip_version", vec![0xa1, 4]),
        ("languages", vec![0x00, 0x04]),
        ("node_count", vec![0xc1, 1]),
        ("record_size", vec![0xa1, 24]),
    ]);
    let country = map(&[("country", map(&[("iso_code", text("NZ"))]))]);
    [&[0, 0, 17, 0, 0, 1][..], &[0; 16], &country, b"\xab\xcd\xefMaxMind.com", &metadata].concat()
}

#[tokio::test]
async fn a_direct_visit_gets_its_country_from_the_geoip_file() {
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&file, geoip_database()).unwrap();
    let origin = Origin::start(&[("HOPLINE_GEOIP_FILE", file.path().to_str().unwrap())]).await;
    let code = origin
        .api
        .mint(
            json!({ "longUrl": URL, "rules": [{ "country": ["NZ"], "longUrl": "https://example.com/nz" }] }),
        )
        .await;
    assert_eq!(visit(&origin.url, &code).await.header("location"), "https://example.com/nz");
    let stats = origin.api.get(&format!("urls/{code}/stats")).await.expect(200);
    assert_eq!(stats["breakdowns"]["country"]["values"][0]["value"], "NZ");
}
