use futures_util::future::join_all;
use hopline_tests::{Api, Origin, client, repository, send, visit};
use reqwest::Method;
use serde_json::{Value, json};

const URL: &str = "https://example.com/";

#[tokio::test]
async fn a_link_is_made_read_edited_and_deleted() {
    let origin = Origin::start(&[]).await;
    let api = &origin.api;
    let new = json!({ "longUrl": URL, "title": " <b>Hi</b> ", "tags": ["a", "b", "a"], "expiresAt": "2999-01-01T12:00:00+03:00" });
    let reply = api.post("shorten", new).await;
    assert_eq!(reply.header("cache-control"), "private, no-store");
    let link = reply.expect(201);
    let code = link["shortCode"].as_str().unwrap();
    assert!(code.len() == 7 && code.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    for (field, expected) in [
        ("shortUrl", json!(format!("{}/{code}", origin.url))),
        ("expiresAt", json!("2999-01-01T09:00:00Z")),
        ("title", json!("<b>Hi</b>")),
        ("tags", json!(["a", "b"])),
        ("status", json!("active")),
        ("owner", json!("default")),
        ("edge", json!("none")),
    ] {
        assert_eq!(link[field], expected, "{field}");
    }
    assert_eq!(api.link(code).await, link);

    let edited =
        api.edit(code, json!({ "title": null, "longUrl": "https://example.org/" })).await.expect(200);
    assert_eq!(
        (&edited["title"], &edited["tags"], &edited["expiresAt"]),
        (&Value::Null, &link["tags"], &link["expiresAt"])
    );
    api.edit(code, json!({ "longUrl": null })).await.problem(400, "invalid_field");
    api.edit(code, json!({ "title": "half", "longUrl": "ftp://a.example" }))
        .await
        .problem(400, "scheme_not_allowed");
    assert_eq!(api.link(code).await, edited);

    for _ in 0..2 {
        assert_eq!(api.delete(code).await.status, 204);
    }
    assert_eq!(api.link(code).await["status"], "deleted");
    api.edit(code, json!({ "title": "back" })).await.problem(410, "link_deleted");
    assert_eq!(api.mint(json!({ "longUrl": URL, "private": true })).await.len(), 22);
}

#[tokio::test]
async fn bad_input_is_refused_by_name() {
    let origin = Origin::start(&[]).await;
    let with = |field: &str, value: Value| json!({ "longUrl": URL, field: value }).to_string();
    for (body, status, code, named) in [
        ("{".into(), 400, "invalid_json", "line 1"),
        (String::new(), 400, "invalid_json", "JSON"),
        (json!([URL]).to_string(), 400, "invalid_json", "object"),
        ("[".repeat(5_000), 400, "invalid_json", "recursion limit"),
        ("{}".into(), 400, "invalid_field", "longUrl"),
        (with("longURL", json!(URL)), 400, "unknown_field", "longURL"),
        (with("tags", json!("a")), 400, "invalid_field", "tags"),
        (with("longUrl", json!("example.com/a")), 400, "invalid_url", "https://example.com/a"),
        (with("longUrl", json!("https://example.com/\u{7}")), 400, "invalid_url", "control character"),
        (with("longUrl", json!("javascript:alert(1)")), 400, "scheme_not_allowed", "javascript"),
        (with("longUrl", json!(format!("{URL}{}", "a".repeat(2_029)))), 400, "url_too_long", "2048"),
        (with("expiresAt", json!("2999-01-01T12:00:00")), 400, "invalid_field", "offset"),
        (with("expiresAt", json!("2001-01-01T00:00:00Z")), 400, "invalid_expiry", "past"),
        (with("customAlias", json!("plain")), 400, "invalid_alias", "aliases = \"any\""),
        (with("customAlias", json!("a-b.")), 400, "invalid_alias", "only"),
        (with("customAlias", json!("cdn-cgi")), 400, "reserved_alias", "cdn-cgi"),
        (with("title", json!("t".repeat(257))), 400, "invalid_title", "256"),
        (with("title", json!("t".repeat(11_000))), 413, "body_too_large", "10240"),
        (" ".repeat(20 << 20), 413, "body_too_large", "10240"),
    ] {
        let detail = send(origin.api.request(Method::POST, "shorten").body(body)).await.problem(status, code);
        assert!(detail.contains(named), "{detail:?} does not name {named}");
    }
    assert_eq!(origin.api.get("urls").await.expect(200)["items"], json!([]));
    assert!(origin.api.get("urls?sort=old").await.problem(400, "invalid_query").contains("sort"));
    origin.api.get("nothing").await.problem(404, "unknown_route");
    origin.api.get("shorten").await.problem(405, "method_not_allowed");
}

#[tokio::test]
async fn a_body_as_windows_saves_it_is_read_like_a_clean_one() {
    let origin = Origin::start(&[]).await;
    let text = "\u{FEFF}{\"longUrl\": \"https://example.com/\",\r\n\"title\": \"Café\"}\r\n";
    for body in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
        assert_eq!(
            send(origin.api.request(Method::POST, "shorten").body(body)).await.expect(201)["title"],
            "Café"
        );
    }
}

#[tokio::test]
async fn keys_are_held_to_their_owner_and_scope() {
    let origin = Origin::start(&[]).await;
    let code = origin.api.shorten(URL).await;
    let path = format!("urls/{code}");

    let anonymous = send(client().get(format!("{}/api/v1/{path}", origin.url))).await;
    assert_eq!(anonymous.header("www-authenticate"), "Bearer");
    anonymous.problem(401, "unauthorized");
    Api::new(&origin.url, "hl_guess").get(&path).await.problem(401, "unauthorized");

    let reader = origin.api_for("default", "read");
    reader.link(&code).await;
    reader.post("shorten", json!({ "longUrl": URL })).await.problem(403, "insufficient_scope");
    reader.delete(&code).await.problem(403, "insufficient_scope");

    let stranger = origin.api_for("stranger", "write");
    let unknown = stranger.get("urls/nothing").await.problem(404, "not_found");
    for reply in
        [stranger.get(&path).await, stranger.edit(&code, json!({})).await, stranger.delete(&code).await]
    {
        assert_eq!(reply.problem(404, "not_found"), unknown);
    }
    for list in ["urls", "urls?owner=default"] {
        assert_eq!(stranger.get(list).await.expect(200)["items"], json!([]));
    }

    let admin = origin.api_for("operator", "admin");
    assert_eq!(admin.get("urls?owner=default").await.expect(200)["items"][0]["shortCode"], code);
    assert_eq!(admin.edit(&code, json!({ "title": "seen" })).await.expect(200)["owner"], "default");

    origin.run(&["key", "revoke", &reader.key]);
    reader.get(&path).await.problem(401, "unauthorized");
}

#[tokio::test]
async fn an_alias_is_given_once_and_for_good() {
    let origin = Origin::start(&[("HOPLINE_ALIASES", "any")]).await;
    let claim = || origin.api.post("shorten", json!({ "longUrl": URL, "customAlias": "x" }));
    let mut statuses: Vec<_> = join_all([claim(), claim()]).await.iter().map(|reply| reply.status).collect();
    statuses.sort_unstable();
    assert_eq!(statuses, [201, 409]);
    origin.api.delete("x").await;
    claim().await.problem(409, "alias_taken");
    origin
        .api
        .post("shorten", json!({ "longUrl": URL, "customAlias": "admin" }))
        .await
        .problem(400, "reserved_alias");

    let tagged = || origin.api.mint(json!({ "longUrl": URL, "tags": ["new"] }));
    join_all([tagged(), tagged()]).await;
    assert_eq!(origin.api.get("urls?tag=new").await.expect(200)["items"].as_array().unwrap().len(), 2);
}

#[tokio::test]
async fn bulk_answers_each_item_in_order() {
    let origin = Origin::start(&[]).await;
    let aliased = json!({ "longUrl": URL, "customAlias": "in-bulk" });
    let links = json!([aliased, { "longUrl": "nope:" }, aliased, { "url": URL }, 7, { "longUrl": "https://example.org/" }]);
    let answer = origin.api.post("shorten/bulk", json!({ "links": links })).await.expect(200);
    let results = answer["results"].as_array().unwrap();
    let seen: Vec<_> = results.iter().map(|item| item.get("code").unwrap_or(&item["longUrl"])).collect();
    assert_eq!(
        seen,
        [URL, "scheme_not_allowed", "alias_taken", "unknown_field", "invalid_json", "https://example.org/"]
    );

    let codes = origin.api.mint_many(1_000).await;
    assert_eq!(visit(&origin.url, &codes[999]).await.header("location"), "https://example.com/999");
    let too_many = vec![json!({ "longUrl": URL }); 1_001];
    origin.api.post("shorten/bulk", json!({ "links": too_many })).await.problem(400, "too_many_links");
}

/// The document is committed so that a change to the contract shows in review.
#[tokio::test]
async fn a_whole_number_may_be_written_with_a_fraction() {
    let origin = Origin::start(&[]).await;
    let new = json!({ "longUrl": URL, "maxClicks": 5.0, "split": [{ "longUrl": URL, "weight": 2.0 }] });
    let link = origin.api.post("shorten", new).await.expect(201);
    assert_eq!((&link["maxClicks"], &link["split"][0]["weight"]), (&json!(5), &json!(2)));
    origin
        .api
        .post("shorten", json!({ "longUrl": URL, "maxClicks": 5.5 }))
        .await
        .problem(400, "invalid_field");
}

#[tokio::test]
async fn the_openapi_document_is_the_committed_one() {
    let origin = Origin::start(&[]).await;
    let served = visit(&origin.url, "api/v1/openapi.json").await.expect(200);
    let file = repository().join("docs/openapi.json");
    if std::env::var_os("UPDATE_OPENAPI").is_some() {
        std::fs::write(&file, format!("{served:#}\n")).unwrap();
    }
    let committed: Value = serde_json::from_slice(&std::fs::read(file).unwrap()).unwrap();
    assert!(
        served == committed,
        "the API changed; run UPDATE_OPENAPI=1 ./x test openapi, and review the diff"
    );
}
