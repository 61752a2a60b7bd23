use std::borrow::Cow;

use axum::body::Body;
use axum::response::Response;
use hopline_resolve::{Page, Redirect};
use http::HeaderValue;
use http::header::{CACHE_CONTROL, LOCATION};

use crate::http::{Problem, with_body};

pub fn redirect(redirect: &Redirect) -> Response {
    let response = Response::builder().status(redirect.status).header(LOCATION, &*redirect.location);
    let response = match redirect.cache.header() {
        Cow::Borrowed(value) => response.header(CACHE_CONTROL, HeaderValue::from_static(value)),
        Cow::Owned(value) => response.header(CACHE_CONTROL, value),
    };
    response.body(Body::empty()).unwrap_or_else(|_| page(Page::Unavailable))
}

pub fn page(page: Page) -> Response {
    with_body(page.status(), page.headers(), page.html())
}

pub fn limited(refusal: Problem) -> Response {
    refusal.with_retry_after(page(Page::TooManyRequests))
}
