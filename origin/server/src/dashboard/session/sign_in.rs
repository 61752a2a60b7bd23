use std::sync::Arc;

use askama::Template;
use axum::body::Body;
use axum::routing::{get, post};
use axum::{Extension, Router};
use hopline_store::Session;
use http::{HeaderMap, StatusCode};

use super::{Posted, SESSION_COOKIE, cookie, cookie_name, forged, with_cookie};
use crate::app::{App, AppState};
use crate::dashboard::form::Form;
use crate::dashboard::page::{Page, go_to, show_with, with_query};
use crate::http::{Client, Problem, read_form};
use crate::limits::Limit;
use crate::{codes, keys};

const ATTEMPT_COOKIE: &str = "hopline-sign-in";
const ATTEMPT_LIFE: i64 = 600_000;

#[derive(Template)]
#[template(path = "sign_in.html")]
struct SignIn<'a> {
    form: &'a Form,
    provider_link: Option<String>,
}

pub fn routes() -> Router<Arc<App>> {
    Router::new()
        .route("/admin/sign-in", get(async |app: AppState, query: Form| ask(&app, &query)).post(with_key))
        .route("/admin/sign-out", post(sign_out))
        .route("/admin/oidc", get(to_provider))
        .route("/admin/oidc/callback", get(from_provider))
}

fn ask(app: &App, form: &Form) -> Page {
    let provider_link = app.oidc.as_ref().map(|_| with_query("/admin/oidc", [("next", form.get("next"))]));
    show_with(form, &SignIn { form, provider_link })
}

async fn with_key(app: AppState, headers: HeaderMap, body: Body) -> Page {
    // There is no session to tie a token to yet, so the browser's own word decides.
    if headers.get("sec-fetch-site").is_some_and(|site| site != "same-origin" && site != "none") {
        return Err(forged().into());
    }
    let form = Form { values: read_form(body, 16 * 1_024).await?, refusal: None };
    match keys::find(&app.store, form.get("key").trim()).await {
        Ok(key) => {
            let keys::Caller { name, owner, scope } = (&key).into();
            begin(&app, Session { name, owner, scope, key_id: Some(key.id) }, form.get("next")).await
        }
        Err(problem) => ask(&app, &form.refused(problem.about("key"))),
    }
}

async fn begin(app: &App, session: Session, next: &str) -> Page {
    let secret = codes::unguessable();
    app.store.insert_session(&keys::hash(&secret), session).await?;
    let is_own_page = next.starts_with("/admin")
        && next.bytes().all(|byte| byte.is_ascii_graphic())
        && !next.contains("..")
        && !next.to_lowercase().contains("%2e");
    Ok(with_cookie(
        app,
        go_to(if is_own_page { next } else { "/admin" })?,
        SESSION_COOKIE,
        &secret,
        Session::LIFE,
    ))
}

async fn sign_out(app: AppState, headers: HeaderMap, _: Posted) -> Page {
    let secret = cookie(&headers, &cookie_name(&app, SESSION_COOKIE)).unwrap_or_default();
    app.store.end_session(&keys::hash(&secret)).await?;
    Ok(with_cookie(&app, go_to("/admin/sign-in")?, SESSION_COOKIE, "", 0))
}

/// Each of the two steps calls the provider, so strangers must not repeat them at will.
async fn provider<'a>(app: &'a App, client: &Client) -> Result<&'a super::Oidc, Problem> {
    app.limits.take(Limit::SignIns, &client.network(), 1).await?;
    app.oidc
        .as_ref()
        .ok_or_else(|| Problem::new(StatusCode::NOT_FOUND, "unknown_route", "OpenID Connect is not set up."))
}

async fn to_provider(app: AppState, Extension(client): Extension<Client>, query: Form) -> Page {
    let (url, mut attempt) = provider(&app, &client).await?.begin().await?;
    attempt.set("next", query.get("next"));
    Ok(with_cookie(&app, go_to(url.as_str())?, ATTEMPT_COOKIE, &attempt.encoded(), ATTEMPT_LIFE))
}

async fn from_provider(
    app: AppState,
    Extension(client): Extension<Client>,
    headers: HeaderMap,
    answer: Form,
) -> Page {
    let attempt = Form::parse(&cookie(&headers, &cookie_name(&app, ATTEMPT_COOKIE)).unwrap_or_default());
    let page = match provider(&app, &client).await?.finish(&attempt, &answer).await {
        Ok(session) => begin(&app, session, attempt.get("next")).await,
        Err(problem) => ask(&app, &Form::default().refused(problem)),
    };
    Ok(with_cookie(&app, page?, ATTEMPT_COOKIE, "", 0))
}
