mod routing;

use hopline_resolve::*;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use routing::Asked;

fn link(expires_at: Option<Millis>) -> Record {
    Record::Link(Link { destination: "https://example.com/".into(), expires_at, ..Link::default() })
}

#[test]
fn paths_give_their_code() {
    let code = |text: &'static str| Route::Code(text.into());
    let long = format!("/{}", "a".repeat(600));
    for (path, expected) in [
        ("/Abc", code("Abc")),
        ("/Abc/", code("Abc")),
        ("/Abc/more", code("Abc")),
        ("/Abc).", code("Abc")),
        ("/Abc%22", code("Abc")),
        ("/v1.2_a~b", code("v1.2_a~b")),
        ("/%F0%9F%A6%80", code("🦀")),
        ("/apiary", code("apiary")),
        ("/api", Route::Origin),
        ("/admin/links", Route::Origin),
        ("/-/health", Route::Origin),
        ("/api.", Route::NoCode),
        ("/%61pi/v1", Route::NoCode),
        ("/", Route::NoCode),
        ("/..", Route::NoCode),
        ("//other.example", Route::NoCode),
        ("/a%2Fb", Route::NoCode),
        ("/a%00", Route::NoCode),
        ("/%ff", Route::NoCode),
        (&long, Route::NoCode),
    ] {
        assert_eq!(route(path), expected, "{path}");
    }
}

#[test]
fn hosts_are_compared_without_port_case_or_final_dot() {
    for (authority, expected) in [
        ("Go.Example:8443", "go.example"),
        ("go.example.", "go.example"),
        ("[::1]:80", "[::1]"),
        ("[::1]", "[::1]"),
    ] {
        assert_eq!(hostname(authority), expected);
    }
}

#[test]
fn the_stored_format_is_fixed() {
    for (record, json) in [
        (link(None), r#"{"v":1,"url":"https://example.com/"}"#),
        (link(Some(5)), r#"{"v":1,"url":"https://example.com/","exp":5}"#),
        (Record::Paused, r#"{"v":1,"paused":true}"#),
        (Record::Gone, r#"{"v":1,"gone":true}"#),
        (Record::AskOrigin, r#"{"v":1,"origin":true}"#),
    ] {
        assert_eq!(record.to_json(), json);
        assert_eq!(Record::from_json(json), Some(record));
    }
}

#[test]
fn a_record_that_is_not_fully_understood_is_unreadable() {
    for json in [
        "https://example.com/",
        r#"{"v":1}"#,
        r#"{"v":1,"url":"https://example.com/","routing":{"status":200}}"#,
        r#"{"v":1,"url":"https://example.com/","routing":{"rules":[{"url":"a:b","weather":["rain"]}]}}"#,
        r#"{"url":"https://example.com/"}"#,
        r#"{"v":2,"url":"https://example.com/"}"#,
        r#"{"v":1,"url":"https://example.com/","onlyOnTuesdays":true}"#,
        r#"{"v":1,"url":"https://example.com/","gone":true}"#,
        r#"{"v":1,"url":"https://example.com/\r\nSet-Cookie: a=b"}"#,
    ] {
        assert_eq!(Record::from_json(json), None, "{json}");
    }
}

#[test]
fn the_full_cache_life_matches_its_header() {
    let CachePolicy::Public { max_age_seconds } = CachePolicy::FULL else { panic!("FULL is public") };
    assert_eq!(CachePolicy::FULL.header(), format!("public, max-age={max_age_seconds}"));
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn any_path_gives_a_code_that_leads_back_to_itself(path in "/(\\PC|%[0-9a-fA-F]{2}|[./)]){0,120}") {
        if let Route::Code(code) = route(&path) {
            let key = LinkKey::new(code.clone(), "h".repeat(253));
            prop_assert!(key.kv_key().len() <= 512);
            let again = format!("/{}", key.path_segment());
            prop_assert_eq!(route(&again), Route::Code(code));
        }
    }

    #[test]
    fn punctuation_and_further_segments_never_change_the_code(
        code in "[A-Za-z0-9_]{6,22}",
        tail in "[.,;:!)\\]>'\"]{0,3}(/\\PC{0,9})?",
    ) {
        let path = format!("/{code}{tail}");
        prop_assert_eq!(route(&path), Route::Code(code.into()));
    }

    #[test]
    fn kv_keys_are_printable_and_reversible(code in "\\PC{1,20}", domain in "([a-z]{1,8}\\.example)?") {
        let key = LinkKey::new(code, domain);
        prop_assert!(key.kv_key().bytes().all(|byte| byte.is_ascii_graphic()));
        prop_assert_eq!(LinkKey::from_kv_key(&key.kv_key()), Some(key));
    }

    #[test]
    fn records_round_trip_and_no_prefix_of_one_is_readable(
        destination in "[!-~]{1,80}",
        expires_at in any::<Option<Millis>>(),
    ) {
        let record = Record::Link(Link { destination, expires_at, ..Link::default() });
        let json = record.to_json();
        prop_assert_eq!(Record::from_json(&json), Some(record));
        prop_assert!((0..json.len()).all(|cut| Record::from_json(&json[..cut]).is_none()));
    }

    #[test]
    fn no_cached_redirect_outlives_its_link(now in 0..4_000_000_000_000_i64, left in -2_000..90_000_i64) {
        match resolve(&link(Some(now + left)), &Asked::default(), now) {
            Answer::Redirect(Redirect { cache: CachePolicy::Public { max_age_seconds }, .. }) => {
                prop_assert!(left > 0 && max_age_seconds <= 60 && i64::from(max_age_seconds) * 1000 <= left);
            }
            answer => prop_assert!(left <= 0 && answer == Answer::Page(Page::Gone)),
        }
    }
}
