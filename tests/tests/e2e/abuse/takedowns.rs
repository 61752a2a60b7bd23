use hopline_tests::{Origin, client, eventually, send, visit};
use serde_json::json;

use crate::stack::{Stack, UNCACHED};

const TOMBSTONE: &str = r#"{"v":1,"gone":true}"#;

#[tokio::test]
async fn a_report_leads_to_a_takedown_that_only_an_admin_can_undo() {
    let Stack { kv, origin, edge } = Stack::start(&[], &[UNCACHED]).await;
    let (admin, code) = (origin.api_for("staff", "admin"), origin.api.shorten("https://bad.example/").await);
    let report = |link: String| {
        let form = url::form_urlencoded::Serializer::new(String::new())
            .extend_pairs([("link", link.as_str()), ("reason", "phishing"), ("details", "<b>fake\r\nbank")])
            .finish();
        send(client().post(format!("{}/-/report", edge.url)).body(form))
    };
    let mistyped = report("go.example/\"><script>".into()).await;
    assert!(mistyped.status == 400 && mistyped.body.contains("none of our links"), "{mistyped:?}");
    assert!(
        mistyped.body.contains("fake")
            && !mistyped.body.contains("<b>")
            && !mistyped.body.contains("<script>")
    );
    assert_eq!(report(format!(" {}/{code}?fbclid=1", edge.url)).await.status, 200);

    origin.api.get("abuse/queue").await.problem(403, "insufficient_scope");
    let reported = &admin.get("abuse/queue").await.expect(200)["reported"][0];
    assert_eq!(
        (&reported["link"]["shortCode"], &reported["reports"][0]["details"]),
        (&json!(code), &json!("<b>fake\nbank"))
    );

    origin.api.edit(&code, json!({ "status": "paused" })).await.expect(200);
    let order = json!({ "code": code, "reason": "Phishing" });
    origin.api.post("abuse/takedown", order.clone()).await.problem(403, "insufficient_scope");
    assert_eq!(admin.post("abuse/takedown", order.clone()).await.expect(200)["links"], 1);
    assert_eq!(visit(&origin.url, &code).await.status, 410);
    origin.api.published(&code).await;
    assert_eq!(kv.value(&code).unwrap(), TOMBSTONE);
    origin.api.edit(&code, json!({ "status": "active" })).await.problem(410, "link_blocked");
    origin.api.post("abuse/release", order).await.problem(403, "insufficient_scope");
    let link = origin.api.link(&code).await;
    assert_eq!((&link["status"], &link["statusReason"]), (&json!("blocked"), &json!("Phishing")));
    assert_eq!(admin.get("abuse/queue").await.expect(200)["reported"], json!([]));

    assert_eq!(origin.run(&["abuse", "release", "--code", &code]), "Links released: 1");
    assert_eq!(origin.api.link(&code).await["status"], "paused");
}

#[tokio::test]
async fn a_takedown_by_destination_finds_subdomains_and_rules_and_bars_new_links() {
    let Stack { kv, origin, .. } = Stack::start(&[], &[]).await;
    let (api, admin) = (&origin.api, origin.api_for("staff", "admin"));
    let mut codes = api.mint_many(1_100).await;
    codes.push(api.shorten("https://a.b.EXAMPLE.com./").await);
    let rules = json!([{ "os": ["ios"], "longUrl": "https://m.example.com/" }]);
    codes.push(api.mint(json!({ "longUrl": "https://fine.example/", "rules": rules })).await);
    let spared = [api.shorten("https://notexample.com/").await, api.shorten("https://example.com.au/").await];

    let page = json!({ "destination": "example.com/one/page" });
    admin.post("abuse/takedown", page).await.problem(400, "invalid_target");
    admin.post("abuse/takedown", json!({ "code": codes[0] })).await.expect(200);
    let order = json!({ "destination": "Example.com" });
    assert_eq!(admin.post("abuse/takedown", order.clone()).await.expect(200)["links"], codes.len() - 1);
    eventually("KV has the tombstones", async || {
        codes.iter().all(|code| kv.value(code).is_some_and(|value| value == TOMBSTONE))
    })
    .await;
    for code in &spared {
        assert_eq!(visit(&origin.url, code).await.status, 302);
        api.edit(code, json!({ "expiredUrl": "https://www.example.com/" }))
            .await
            .problem(400, "blocked_destination");
    }
    api.post("shorten", json!({ "longUrl": "https://example.com/" }))
        .await
        .problem(400, "blocked_destination");

    assert_eq!(admin.post("abuse/takedown", json!({ "code": codes[2] })).await.expect(200)["links"], 0);
    admin
        .post("abuse/takedown", json!({ "code": format!("https://other.example/{}", spared[0]) }))
        .await
        .problem(400, "unknown_domain");
    assert_eq!(admin.post("abuse/release", order).await.expect(200)["links"], codes.len() - 2);
    assert_eq!(
        (visit(&origin.url, &codes[0]).await.status, visit(&origin.url, &codes[1]).await.status),
        (410, 302)
    );
    api.shorten("https://example.com/").await;
}

#[tokio::test]
async fn a_takedown_by_owner_stops_its_keys_and_outlasts_a_lifted_destination_ban() {
    let origin = Origin::start(&[]).await;
    let spammer = origin.api_for("spammer", "write");
    let (theirs, mine) =
        (spammer.shorten("https://a.example/").await, origin.api.shorten("https://a.example/").await);
    assert_eq!(origin.run(&["abuse", "takedown", "--destination", "a.example"]), "Links taken down: 2");
    origin.run(&["abuse", "takedown", "--owner", "spammer", "--reason", "Spam"]);
    assert_eq!(origin.run(&["abuse", "release", "--destination", "a.example"]), "Links released: 1");
    assert_eq!(
        (visit(&origin.url, &theirs).await.status, visit(&origin.url, &mine).await.status),
        (410, 302)
    );
    spammer.post("shorten", json!({ "longUrl": "https://b.example/" })).await.problem(403, "owner_blocked");
    assert!(origin.run(&["abuse", "queue"]).contains("owner spammer  Spam"));
    assert_eq!(origin.run(&["abuse", "release", "--owner", "spammer"]), "Links released: 1");
}
