//! Sessions, through the edge. `tests/browser` has the pages themselves.

use std::sync::{Arc, Mutex};

use axum::Json;
use axum::routing::{get, post};
use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use hopline_tests::{Origin, Reply, Stub, client, send};
use openidconnect::PrivateSigningKey;
use openidconnect::core::{CoreEdDsaPrivateSigningKey, CoreJwsSigningAlgorithm};
use serde_json::{Value, json};

use crate::stack::Stack;

async fn open(url: &str, cookie: &str) -> Reply {
    send(client().get(url).header("cookie", cookie)).await
}

async fn submit(url: &str, cookie: &str, form: &str) -> Reply {
    send(client().post(url).header("cookie", cookie).body(form.to_owned())).await
}

/// The first one that is set, as a browser would send it back.
fn cookie_of(reply: &Reply) -> String {
    reply.header("set-cookie").split(';').next().unwrap().into()
}

fn token_in(page: &Reply) -> &str {
    page.body.split("name=\"csrf\" value=\"").nth(1).unwrap().split('"').next().unwrap()
}

#[tokio::test]
async fn a_session_works_through_the_edge_and_obeys_tokens_scopes_and_owners() {
    let Stack { origin, edge, .. } =
        &Stack::start(&[("HOPLINE_PUBLIC_URL", "https://go.example")], &[]).await;
    let (admin, sign_in) = (format!("{}/admin", edge.url), format!("{}/admin/sign-in", edge.url));
    let form = format!("key={}&next=//evil.example", origin.api.key);
    assert_eq!(
        send(client().post(&sign_in).header("sec-fetch-site", "cross-site").body(form.clone())).await.status,
        403
    );
    let signed_in = submit(&sign_in, "", &form).await;
    assert_eq!(signed_in.header("location"), "/admin");
    assert!(
        ["__Host-", "HttpOnly", "Secure", "SameSite=Lax"]
            .iter()
            .all(|part| signed_in.header("set-cookie").contains(part))
    );

    let cookie = cookie_of(&signed_in);
    let page = open(&admin, &cookie).await;
    assert!(
        page.header("content-security-policy").contains("script-src 'self';")
            && page.header("cache-control").contains("no-store")
    );
    let make = |token: &str| format!("csrf={token}&longUrl=example.com&customAlias=my-link");
    assert_eq!(submit(&admin, &cookie, &make("")).await.status, 403);
    assert_eq!(
        submit(&admin, &cookie, &make(token_in(&page))).await.header("location"),
        "/admin?made=my-link"
    );

    for (owner, scope, seen, changed) in [("default", "read", 200, 403), ("other", "write", 404, 404)] {
        let theirs =
            cookie_of(&submit(&sign_in, "", &format!("key={}", origin.api_for(owner, scope).key)).await);
        assert_eq!(
            submit(&admin, &theirs, &make(token_in(&page))).await.status,
            403,
            "another session's token"
        );
        let token = token_in(&open(&admin, &theirs).await).to_owned();
        for path in ["/links/my-link", "/links/my-link/qr", "/links/my-link?format=csv", "?made=my-link"] {
            assert_eq!(open(&format!("{admin}{path}"), &theirs).await.status, seen, "{path}");
        }
        for path in ["/links/my-link", "/bulk"] {
            let form = format!("csrf={token}&longUrl=b.example&link=my-link&action=delete");
            assert_eq!(submit(&format!("{admin}{path}"), &theirs, &form).await.status, changed, "{path}");
        }
        for path in ["keys", "domains", "abuse"] {
            let url = format!("{admin}/{path}");
            assert_eq!(
                (
                    open(&url, &theirs).await.status,
                    submit(&url, &theirs, &format!("csrf={token}")).await.status
                ),
                (403, 403)
            );
        }
    }
    submit(&format!("{admin}/sign-out"), &cookie, &format!("csrf={}", token_in(&page))).await;
    assert!(open(&admin, &cookie).await.header("location").starts_with("/admin/sign-in"));
}

fn signing_key(seed: u8) -> CoreEdDsaPrivateSigningKey {
    let pkcs8 =
        [&b"\x30\x2e\x02\x01\x00\x30\x05\x06\x03\x2b\x65\x70\x04\x22\x04\x20"[..], &[seed; 32]].concat();
    let pem = format!(
        "-----BEGIN PRIVATE KEY-----\n{}\n-----END PRIVATE KEY-----\n",
        BASE64_STANDARD.encode(pkcs8)
    );
    CoreEdDsaPrivateSigningKey::from_ed25519_pem(&pem, None).unwrap()
}

fn id_token(claims: &Value, seed: u8) -> String {
    let text = [&json!({ "alg": "EdDSA" }), claims]
        .map(|part| BASE64_URL_SAFE_NO_PAD.encode(part.to_string()))
        .join(".");
    let signature = signing_key(seed).sign(&CoreJwsSigningAlgorithm::EdDsa, text.as_bytes()).unwrap();
    format!("{text}.{}", BASE64_URL_SAFE_NO_PAD.encode(signature))
}

/// A provider that answers any code with the token last put in `next_token`.
async fn provider(next_token: Arc<Mutex<String>>) -> Stub {
    let discovery = async |headers: http::HeaderMap| {
        let url = format!("http://{}", headers["host"].to_str().unwrap());
        Json(json!({
            "issuer": url, "authorization_endpoint": format!("{url}/authorize"), "token_endpoint": format!("{url}/token"),
            "jwks_uri": format!("{url}/keys"), "response_types_supported": ["code"], "subject_types_supported": ["public"],
            "id_token_signing_alg_values_supported": ["EdDSA"],
        }))
    };
    let token = move |form: String| async move {
        assert!(form.contains("code_verifier="));
        Json(
            json!({ "access_token": "unused", "token_type": "Bearer", "id_token": *next_token.lock().unwrap() }),
        )
    };
    let keys = Json(json!({ "keys": [signing_key(1).as_verification_key()] }));
    Stub::start(
        axum::Router::new()
            .route("/.well-known/openid-configuration", get(discovery))
            .route("/keys", get(keys))
            .route("/token", post(token)),
    )
    .await
}

#[tokio::test]
async fn openid_connect_admits_only_a_valid_token_for_a_listed_address() {
    let next_token = Arc::new(Mutex::new(String::new()));
    let provider = provider(Arc::clone(&next_token)).await;
    let mut origin = Origin::start(&[
        ("HOPLINE_OIDC_ISSUER", &provider.url),
        ("HOPLINE_OIDC_CLIENT_ID", "hopline"),
        ("HOPLINE_OIDC_CLIENT_SECRET", "secret"),
        ("HOPLINE_OIDC_USERS", "@example.com"),
        ("HOPLINE_OIDC_ADMINS", "boss@example.org"),
    ])
    .await;
    let url = origin.url.clone();
    let sign_in = async |changes: Value, seed: u8, state_suffix: &str| {
        let begun = open(&format!("{url}/admin/oidc?next=/admin/keys"), "").await;
        let asked: std::collections::HashMap<_, _> =
            url::Url::parse(begun.header("location")).unwrap().query_pairs().into_owned().collect();
        let now = hopline_store::now() / 1_000;
        let claims = json!({
            "iss": provider.url, "aud": "hopline", "sub": "1", "iat": now, "exp": now + 600, "nonce": asked["nonce"],
            "email": "Boss@example.org", "email_verified": true,
        });
        *next_token.lock().unwrap() = id_token(&hopline_tests::logs::with(claims, changes), seed);
        open(
            &format!("{}?code=c&state={}{state_suffix}", asked["redirect_uri"], asked["state"]),
            &cookie_of(&begun),
        )
        .await
    };
    for changes in [
        json!({ "email": "a@notexample.com" }),
        json!({ "email_verified": false }),
        json!({ "nonce": "x" }),
        json!({ "aud": "x" }),
        json!({ "exp": 1 }),
    ] {
        assert_eq!(sign_in(changes.clone(), 1, "").await.status, 403, "{changes}");
    }
    assert_eq!((sign_in(json!({}), 2, "").await.status, sign_in(json!({}), 1, "x").await.status), (403, 403));

    let (boss, user) =
        (sign_in(json!({}), 1, "").await, sign_in(json!({ "email": "a@example.com" }), 1, "").await);
    let keys = format!("{url}{}", boss.header("location"));
    assert_eq!(
        (open(&keys, &cookie_of(&boss)).await.status, open(&keys, &cookie_of(&user)).await.status),
        (200, 403)
    );
    origin.set("HOPLINE_OIDC_ADMINS", "");
    origin.restart().await;
    assert_eq!(open(&keys, &cookie_of(&boss)).await.status, 303);
}
