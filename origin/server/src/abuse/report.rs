//! The form on which anyone can report a link.

use std::sync::Arc;

use askama::Template;
use axum::body::Body;
use axum::response::Response;
use axum::routing::get;
use axum::{Extension, Router};
use hopline_resolve::{PAGE_HEADERS, html};
use hopline_store::{Report, State};
use http::{StatusCode, Uri};
use serde::Deserialize;

use crate::app::{App, AppState};
use crate::http::{Client, Problem, read_form, with_body};
use crate::limits::Limit;
use crate::links::one_line;

const REASONS: [&str; 5] = ["phishing", "malware", "spam", "illegal content", "other"];
const LONGEST_DETAILS: usize = 2_000;
const LONGEST_CONTACT: usize = 200;
const FORM_BYTES: usize = 64 * 1_024;

#[derive(Default, Deserialize, Template)]
#[serde(default)]
#[template(path = "report.html")]
struct Form {
    link: String,
    reason: String,
    details: String,
    contact: String,
    #[serde(skip)]
    refusal: String,
}

pub fn routes() -> Router<Arc<App>> {
    Router::new().route("/-/report", get(show).post(submit))
}

async fn show(uri: Uri) -> Response {
    page(200, &serde_urlencoded::from_str(uri.query().unwrap_or_default()).unwrap_or_default())
}

async fn submit(app: AppState, Extension(client): Extension<Client>, body: Body) -> Response {
    let mut form = Form::default();
    let filed = async {
        form = read_form(body, FORM_BYTES).await?;
        file(&app, &client, &form).await
    };
    match filed.await {
        Ok(()) => with_body(200, PAGE_HEADERS, html("Thank you", "Your report will be reviewed.", "")),
        Err(problem) => {
            problem.with_retry_after(page(problem.status, &Form { refusal: problem.detail.clone(), ..form }))
        }
    }
}

fn page(status: u16, form: &Form) -> Response {
    let advice = "Tell us about a short link that does harm.";
    with_body(status, PAGE_HEADERS, html("Report a link", advice, &form.to_string()))
}

async fn file(app: &App, client: &Client, form: &Form) -> Result<(), Problem> {
    let invalid = |detail: String| Problem::new(StatusCode::BAD_REQUEST, "invalid_field", detail);
    let details =
        form.details.trim().replace("\r\n", "\n").replace(|c: char| c.is_control() && c != '\n', " ");
    if details.chars().count() > LONGEST_DETAILS {
        return Err(invalid(format!("The details may be at most {LONGEST_DETAILS} characters.")));
    }
    let contact =
        one_line(&form.contact, LONGEST_CONTACT).map_err(|cause| invalid(format!("An address {cause}.")))?;
    let reason = REASONS.into_iter().find(|reason| *reason == form.reason).unwrap_or("other").into();
    // Before the lookup, or the form would be a way round the limit on guessing codes.
    app.limits.take(Limit::Reports, &client.network(), 1).await?;
    let unknown =
        || invalid("That is none of our links. Copy the whole short address; capitals matter.".into());
    let key = app.links.key_of_short_url(&form.link).map_err(|_| unknown())?;
    if matches!(app.store.link(&key).await?.ok_or_else(unknown)?.state, State::Blocked | State::Deleted) {
        return Ok(());
    }
    Ok(app
        .store
        .insert_report(Report { key, reason, details, contact, created_at: hopline_store::now() })
        .await?)
}
