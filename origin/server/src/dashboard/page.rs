//! What all pages share: rendering, failing, and writing values for people.

use askama::Template;
use axum::response::{Html, IntoResponse, Redirect, Response};
use hopline_resolve::LinkKey;
pub use hopline_store::sql::name;
use http::StatusCode;
use indicatif::HumanCount;

use super::form::Form;
use crate::http::Problem;
use crate::links::LinkView;

pub type Page = Result<Response, Failure>;

pub enum Failure {
    /// With the page to come back to.
    SignedOut(String),
    Refused(Problem),
}

#[derive(Template)]
#[template(path = "failure.html")]
struct FailurePage<'a> {
    problem: &'a Problem,
}

impl<T: Into<Problem>> From<T> for Failure {
    fn from(problem: T) -> Self {
        Self::Refused(problem.into())
    }
}

impl IntoResponse for Failure {
    fn into_response(self) -> Response {
        match self {
            Self::SignedOut(next) => {
                Redirect::to(&with_query("/admin/sign-in", [("next", next.as_str())])).into_response()
            }
            Self::Refused(problem) => {
                as_refusal(&problem, Html(FailurePage { problem: &problem }.to_string()))
            }
        }
    }
}

pub fn show(page: &impl Template) -> Page {
    Ok(Html(page.render().map_err(Problem::unavailable)?).into_response())
}

/// A page that holds this form, with the status of the form's refusal if it has one.
pub fn show_with(form: &Form, page: &impl Template) -> Page {
    show(page).map(|page| form.refusal.iter().fold(page, |page, problem| as_refusal(problem, page)))
}

pub fn go_to(location: &str) -> Page {
    Ok(Redirect::to(location).into_response())
}

fn as_refusal(problem: &Problem, page: impl IntoResponse) -> Response {
    problem.with_retry_after((StatusCode::from_u16(problem.status).unwrap_or_default(), page).into_response())
}

/// Leaves out empty values.
pub fn with_query<'a>(path: &str, pairs: impl IntoIterator<Item = (&'a str, &'a str)>) -> String {
    let pairs = pairs.into_iter().filter(|(_, value)| !value.is_empty());
    match url::form_urlencoded::Serializer::new(String::new()).extend_pairs(pairs).finish() {
        query if query.is_empty() => path.into(),
        query => format!("{path}?{query}"),
    }
}

pub fn key_of(link: &LinkView) -> LinkKey {
    LinkKey::new(&link.short_code, link.domain.as_deref().unwrap_or_default())
}

/// Where a link's page is. Its KV key names it in one path segment.
pub fn path_of(key: &LinkKey) -> String {
    format!("/admin/links/{}", percent_encoding::utf8_percent_encode(&key.kv_key(), IN_SEGMENT))
}

const IN_SEGMENT: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b'%');

pub fn page_of(link: &LinkView) -> String {
    path_of(&key_of(link))
}

pub fn count(number: impl std::borrow::Borrow<u64>) -> HumanCount {
    HumanCount(*number.borrow())
}

pub fn without_scheme(url: &str) -> &str {
    url.strip_prefix("https://").or(url.strip_prefix("http://")).unwrap_or(url)
}
