use futures_util::future::join_all;
use hopline_store::Claim;
use hopline_tests::{Api, Origin, Reply, send, visit};
use reqwest::Method;
use serde_json::{Value, json};

async fn post(api: &Api, path: &str, key: &str, body: &Value) -> Reply {
    send(api.request(Method::POST, path).header("idempotency-key", key).json(body)).await
}

async fn link_count(api: &Api) -> usize {
    api.get("urls").await.expect(200)["items"].as_array().unwrap().len()
}

/// Puts a finished claim back into the state in which a crash or the years would have left it.
async fn rewind(origin: &Origin, key: &str, change: impl FnOnce(&mut Claim)) {
    let store = origin.store().await;
    let finished = store.claim("default", key).await.unwrap().unwrap();
    let mut claim = finished.clone();
    change(&mut claim);
    assert!(store.replace_claim(&finished, &claim).await.unwrap());
}

#[tokio::test]
async fn fifty_concurrent_requests_make_one_link() {
    let origin = Origin::start(&[]).await;
    let (api, body) = (&origin.api, json!({ "longUrl": "https://example.com/" }));
    let replies = join_all((0..50).map(|_| post(api, "shorten", "once", &body))).await;

    let replay = post(api, "shorten", "once", &body).await;
    assert_eq!((replay.status, replay.header("idempotency-replayed")), (201, "true"));
    let fresh =
        replies.iter().filter(|reply| reply.status == 201 && reply.header("idempotency-replayed").is_empty());
    assert_eq!(fresh.count(), 1);
    for reply in replies {
        if reply.status == 201 {
            assert_eq!(reply.body, replay.body);
        } else {
            assert_eq!(reply.header("retry-after"), "1");
            reply.problem(409, "idempotency_key_in_use");
        }
    }
    assert_eq!(link_count(api).await, 1);
}

#[tokio::test]
async fn a_key_belongs_to_one_owner_and_one_body_for_a_day() {
    let origin = Origin::start(&[]).await;
    let (api, body) = (&origin.api, json!({ "longUrl": "https://example.com/", "title": "t" }));
    post(api, "shorten", "key", &json!({ "longUrl": "nope" })).await.problem(400, "invalid_url");
    let first = post(api, "shorten", "key", &body).await.expect(201);

    let reordered = r#"{ "title": "t", "longUrl": "https://example.com/" }"#;
    let again = api.request(Method::POST, "shorten").header("idempotency-key", "key").body(reordered);
    assert_eq!(send(again).await.expect(201), first);
    post(api, "shorten", "key", &json!({ "longUrl": "https://example.org/" }))
        .await
        .problem(422, "idempotency_key_reused");
    let theirs = post(&origin.api_for("other", "write"), "shorten", "key", &body).await.expect(201);
    assert_ne!(theirs["shortCode"], first["shortCode"]);

    rewind(&origin, "key", |claim| claim.created_at -= Claim::LIFE).await;
    assert_ne!(post(api, "shorten", "key", &body).await.expect(201)["shortCode"], first["shortCode"]);
}

#[tokio::test]
async fn a_retry_finishes_a_crashed_request_and_takes_no_other_link_for_its_own() {
    let origin = Origin::start(&[]).await;
    let api = &origin.api;
    let taken = api.shorten("https://example.com/someone-elses").await;
    let links = ["inserted", "planned", "conflicting"]
        .map(|path| json!({ "longUrl": format!("https://example.com/{path}") }));
    let body = json!({ "links": links });
    let first = post(api, "shorten/bulk", "crash", &body).await.expect(200);

    rewind(&origin, "crash", |claim| {
        claim.response = None;
        claim.leased_until = i64::MAX;
    })
    .await;
    post(api, "shorten/bulk", "crash", &body).await.problem(409, "idempotency_key_in_use");
    rewind(&origin, "crash", |claim| {
        claim.leased_until = 0;
        claim.plan[1].as_mut().unwrap().code = "planned".into();
        claim.plan[2].as_mut().unwrap().code = taken.clone();
    })
    .await;

    let retried = post(api, "shorten/bulk", "crash", &body).await.expect(200);
    assert_eq!(retried["results"][0], first["results"][0]);
    assert_eq!(retried["results"][1]["shortCode"], "planned");
    let third = retried["results"][2]["shortCode"].as_str().unwrap();
    assert_eq!(visit(&origin.url, third).await.header("location"), "https://example.com/conflicting");
    assert_eq!(visit(&origin.url, &taken).await.header("location"), "https://example.com/someone-elses");
    assert_eq!(post(api, "shorten/bulk", "crash", &body).await.expect(200), retried);
}
