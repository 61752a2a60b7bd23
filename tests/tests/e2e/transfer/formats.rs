//! Other shorteners' files, as they export them and as people save them.

use serde_json::json;

use super::*;

const SPRING: &str = "https://example.com/a%20b?x=1";

#[tokio::test]
async fn every_format_comes_in_with_all_that_it_holds_and_only_once() {
    let facts = json!({
        "title": "Spring, in Zürich", "tags": ["print", "q1"], "createdAt": "2024-01-22T03:04:05Z", "clicks": 1234,
        "expiresAt": "2090-01-01T00:00:00Z", "forwardQuery": true,
        "rules": [
            { "os": ["ios"], "longUrl": "https://example.com/ios" },
            { "os": ["android"], "longUrl": "https://example.com/android" },
            { "country": ["DE"], "longUrl": "https://example.com/de" },
        ],
    });
    for (file, links, fields, (other_code, other_status)) in [
        ("bitly.csv", 3, "title createdAt", ("old1", 302)),
        ("bitly.json", 2, "title tags createdAt", ("3xYz", 302)),
        ("shlink.csv", 2, "title tags createdAt clicks", ("v1.2_a~b", 302)),
        ("shlink-import.csv", 2, "title tags", ("Old", 404)),
        ("yourls.csv", 2, "title createdAt clicks", ("x", 302)),
        ("yourls-plugin.csv", 2, "clicks", ("🌷", 302)),
        ("kutt.json", 2, "title createdAt clicks expiresAt", ("bad", 410)),
        ("dub.csv", 2, "title tags createdAt clicks", ("sum", 302)),
        ("sink.json", 1, "title tags createdAt expiresAt forwardQuery rules", ("spring", 302)),
        ("rebrandly.csv", 2, "createdAt", ("9f2", 404)),
    ] {
        let origin = Origin::start(&[]).await;
        let arguments = [&sample(file), "--domain", "default"];
        assert_eq!(counts(&import(&origin, &arguments)), [links, 0, 0], "{file}");
        assert_eq!(counts(&import(&origin, &arguments)), [0, links, 0], "{file}");
        let link = origin.api.link("spring").await;
        fields.split(' ').for_each(|field| assert_eq!(link[field], facts[field], "{field} in {file}"));
        assert_eq!(location(&origin, "spring").await, SPRING, "{file}");
        assert_eq!(visit(&origin.url, other_code).await.status, other_status, "{file}");
    }
}

#[tokio::test]
async fn a_file_as_spreadsheets_save_it_gives_the_same_links() {
    let origin = Origin::start(&[]).await;
    let preview =
        |arguments: &[&str]| import(&origin, &[arguments, &["--dry-run"]].concat())["preview"].clone();
    let without_lines = |mut links: Value| {
        links.as_array_mut().unwrap().iter_mut().for_each(|link| link["line"] = Value::Null);
        links
    };
    let clean = without_lines(preview(&[&sample("yourls.csv")]));
    assert_eq!(clean[0]["clicks"], 1234);
    let text = format!(
        "My links, 2024;;\r\n\r\nKEYWORD; Url ;Title;Timestamp;Clicks\r\nspring;{SPRING};Spring, in Zürich;22.01.2024 03:04:05;1.234\r\n\
         ;;;;\r\nx;https://example.com/old;Old;05.11.2023 14:00;7\r\n"
    );
    let utf16: Vec<_> =
        format!("\u{FEFF}{}", text.replace(';', "\t")).encode_utf16().flat_map(u16::to_le_bytes).collect();
    for content in [
        text.clone().into_bytes(),
        format!("\u{FEFF}{text}").into_bytes(),
        text.replace('\n', "").into_bytes(),
        utf16,
    ] {
        save(&origin, "saved.csv", content);
        let links = preview(&["saved.csv"]);
        assert_eq!((&links[0]["line"], &links[1]["line"]), (&json!(4), &json!(6)));
        assert_eq!(without_lines(links), clean);
    }
    save(&origin, "saved.csv", text.chars().map(|c| c as u8).collect::<Vec<_>>());
    assert_stops(&origin, &["saved.csv"], "Line 4 is not UTF-8");
    assert_eq!(without_lines(preview(&["saved.csv", "--encoding", "windows-1252"])), clean);
    assert!(exported(&origin).is_empty());
}

#[tokio::test]
async fn what_is_ambiguous_or_broken_stops_the_import_before_it_writes() {
    let origin = Origin::start(&[]).await;
    let dates = "code,url,created\na,https://example.com/,01/02/2024\n";
    let unnamed = "Kürzel,Ziel\nb,https://example.com/\n";
    for (content, cause) in [
        (dates, "`01/02/2024` on line 2 is ambiguous"),
        (unnamed, "--map COLUMN=longUrl"),
        (
            "url,short url\nhttps://example.com/,a\nhttps://example.com/,bit.ly/b\n",
            "bit.ly, stay with that provider",
        ),
        ("https://example.com/,a\nhttps://example.com/,b\n", "no header"),
        ("url,title\nhttps://example.com/,\"Open\nhttps://example.com/2,Lost\n", "is left open"),
        ("url,URL\nhttps://example.com/,https://example.org/\n", "Two columns"),
        ("{\"url\":\"https://example.com/\"}\n{\"url\":", "line 2"),
        (&"[".repeat(1_000), "128 levels"),
        (&format!("url\nhttps://example.com/{}", "a".repeat(2 << 20)), "at most 1 MiB"),
        ("PK\u{3}\u{4}\0\0", "not text"),
        ("", "empty"),
    ] {
        save(&origin, "links.csv", content);
        assert_stops(&origin, &["links.csv"], cause);
    }
    assert!(exported(&origin).is_empty());

    save(&origin, "links.csv", dates);
    import(&origin, &["links.csv", "--date-order", "day-first", "--time-zone", "Europe/Berlin"]);
    assert_eq!(origin.api.link("a").await["createdAt"], "2024-01-31T23:00:00Z");
    save(&origin, "links.csv", unnamed);
    import(&origin, &["links.csv", "--map", "ziel=longUrl", "--map", "Kürzel=shortCode"]);
    assert_eq!(location(&origin, "b").await, "https://example.com/");
}

#[tokio::test]
async fn rejected_rows_can_be_fixed_and_imported_again() {
    let origin = Origin::start(&[]).await;
    origin.api.mint(json!({ "longUrl": "https://example.com/mine", "customAlias": "in-use" })).await;
    let rows = format!(
        "code,url,title,password\nin-use,https://example.com/1,=SUM(A1),\na/b,https://example.com/2,,\napi,https://example.com/3,,\n\
         js,javascript:alert(1),,\nlocked,https://example.com/4,,true\nlong,https://example.com/5,{},false\nlong,https://example.com/6,,\n",
        "é".repeat(2_000)
    );
    save(&origin, "links.csv", rows);
    let (rehearsal, summary) =
        (import(&origin, &["links.csv", "--dry-run"]), import(&origin, &["links.csv"]));
    assert_eq!(
        (counts(&summary), counts(&rehearsal), &rehearsal["kv"]["keys"]),
        ([1, 0, 6], [1, 0, 6], &json!(1))
    );
    let causes =
        [(2, "taken"), (3, "holds a /"), (4, "routes"), (5, "scheme"), (6, "password"), (8, "taken")];
    for (row, (line, cause)) in summary["rejections"].as_array().unwrap().iter().zip(causes) {
        assert!(row["line"] == line && row["reason"].as_str().unwrap().contains(cause), "{row}");
    }
    assert!(summary["warnings"].to_string().contains("Titles cut to 256 characters: 1, the first on line 7"));
    assert_eq!(location(&origin, "long").await, "https://example.com/5");

    let rejects = saved(&origin, "links.rejected.csv");
    assert!(
        rejects.starts_with("line,reason,code,url,title,password\n2,") && rejects.contains(",'=SUM(A1),"),
        "{rejects}"
    );
    save(&origin, "fixed.csv", rejects.replace(",in-use,", ",free,"));
    assert_eq!(counts(&import(&origin, &["fixed.csv"])), [1, 0, 5]);
    assert_eq!(origin.api.link("free").await["title"], "=SUM(A1)");
}
