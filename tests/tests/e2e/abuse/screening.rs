use axum::Json;
use axum::extract::Query;
use axum::routing::get;
use hopline_tests::{Origin, Stub, eventually, visit};
use http::StatusCode;
use serde_json::json;

#[tokio::test]
async fn a_changed_list_bars_new_links_and_finds_old_ones() {
    let folder = tempfile::tempdir().unwrap();
    let list = folder.path().join("blocked.txt");
    std::fs::write(&list, "0.0.0.0 bad.example\n").unwrap();
    let origin = Origin::start(&[("HOPLINE_BLOCK_LISTS", list.to_str().unwrap())]).await;
    let api = &origin.api;
    let split = json!({ "longUrl": "https://fine.example/", "split": [{ "longUrl": "https://x.bad.example/", "weight": 1 }] });
    assert_eq!(api.post("shorten", split).await.expect(400)["field"], "split[0].longUrl");
    let (first, second) =
        (api.shorten("https://files.example/a.exe").await, api.shorten("https://files.example/b.exe").await);

    let row = |name| format!("\"1\",\"2030-01-01 00:00:00\",\"http://files.example/{name}\",\"online\"\n");
    std::fs::write(&list, row("a.exe")).unwrap();
    eventually("the first is down", async || visit(&origin.url, &first).await.status == 410).await;
    assert_eq!(api.link(&first).await["statusReason"], "files.example/a.exe is on a block list");
    assert_eq!(visit(&origin.url, &second).await.status, 302);
    api.shorten("https://bad.example/").await;

    std::fs::write(&list, "<html>Too many requests</html>").unwrap();
    eventually("the server complains", async || origin.process.log().contains("former lists stay")).await;
    api.post("shorten", json!({ "longUrl": "https://files.example/a.exe" }))
        .await
        .problem(400, "blocked_destination");

    origin.api_for("staff", "admin").post("abuse/release", json!({ "code": first })).await.expect(200);
    std::fs::write(&list, row("a.exe") + &row("b.exe")).unwrap();
    eventually("the second is down", async || visit(&origin.url, &second).await.status == 410).await;
    assert_eq!(api.link(&first).await["status"], "active", "an admin has released it");

    let release = ["abuse", "release", "--destination", "files.example"];
    assert_eq!(origin.run(&release), "Links released: 0");
    std::fs::write(&list, "").unwrap();
    assert_eq!(origin.run(&release), "Links released: 1");
}

#[tokio::test]
async fn only_allowed_destinations_can_be_required() {
    let folder = tempfile::tempdir().unwrap();
    let list = folder.path().join("allowed.txt");
    std::fs::write(&list, "example.com\n").unwrap();
    let origin =
        Origin::start(&[("HOPLINE_ALLOW_LISTS", list.to_str().unwrap()), ("HOPLINE_UNLISTED", "refuse")])
            .await;
    let code = origin.api.shorten("https://docs.example.com/").await;
    let detail = origin
        .api
        .edit(&code, json!({ "longUrl": "https://other.example/" }))
        .await
        .problem(400, "blocked_destination");
    assert!(detail.contains("not on the allow list"), "{detail}");
}

/// Answers by the host that it is asked about, in the documented shapes.
async fn web_risk() -> Stub {
    let search = async |Query(pairs): Query<Vec<(String, String)>>| {
        let values = |name| pairs.iter().filter(move |pair| pair.0 == name).map(|pair| pair.1.as_str());
        assert!(values("key").eq(["the-key"]) && values("threatTypes").any(|kind| kind == "MALWARE"));
        match values("uri").next().unwrap() {
            "https://malware.example/?a=1&b" => Ok(Json(
                json!({ "threat": { "threatTypes": ["MALWARE"], "expireTime": "2030-01-01T00:00:00.123456789Z" } }),
            )),
            "https://unknown.example/" => Err(StatusCode::SERVICE_UNAVAILABLE),
            _ => Ok(Json(json!({}))),
        }
    };
    Stub::start(axum::Router::new().route("/", get(search))).await
}

#[tokio::test]
async fn suspicious_and_unchecked_links_are_held_or_refused() {
    let service = web_risk().await;
    let mut origin =
        Origin::start(&[("HOPLINE_WEB_RISK_KEY", "the-key"), ("HOPLINE_WEB_RISK_URL", &service.url)]).await;
    let (api, admin) = (origin.api.clone(), origin.api_for("staff", "admin"));
    let (malware, unknown) = (
        json!({ "longUrl": "https://malware.example/?a=1&b#x" }),
        json!({ "longUrl": "https://unknown.example/" }),
    );
    let (edited, unchecked) = (api.shorten("https://fine.example/").await, api.mint(unknown.clone()).await);
    assert_eq!(visit(&origin.url, &edited).await.status, 302);
    assert!(
        api.edit(&edited, malware.clone()).await.expect(200)["statusReason"].to_string().contains("MALWARE")
    );
    for code in [&edited, &unchecked] {
        assert_eq!(api.edit(code, json!({ "status": "active" })).await.expect(200)["status"], "held");
        assert!(visit(&origin.url, code).await.body.contains("not available"));
    }
    for action in ["abuse/takedown", "abuse/release"] {
        assert_eq!(admin.post(action, json!({ "owner": "default" })).await.expect(200)["links"], 2);
    }
    assert_eq!(admin.get("abuse/queue").await.expect(200)["held"].as_array().unwrap().len(), 2);
    admin.post("abuse/release", json!({ "code": unchecked })).await.expect(200);
    assert_eq!(api.edit(&unchecked, json!({ "title": "Fine" })).await.expect(200)["status"], "active");
    assert!(!origin.process.log().contains("the-key"));

    origin.set("HOPLINE_SUSPICIOUS", "refuse");
    origin.set("HOPLINE_UNCHECKED", "refuse");
    origin.restart().await;
    api.post("shorten", malware).await.problem(400, "blocked_destination");
    api.post("shorten", unknown).await.problem(503, "unavailable");
}
