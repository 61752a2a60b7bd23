//! Answering visits at the origin.

mod arrival;
mod cache;
mod freshness;

use std::borrow::Cow;
use std::net::IpAddr;
use std::sync::Arc;

use axum::body::Body;
use axum::response::Response;
pub use cache::LinkCache;
pub use freshness::follow_changes;
use hopline_clicks::direct::{DirectClicks, Visit};
use hopline_resolve::{Answer, CachePolicy, Page, kv_key, resolve};
use http::header::{CACHE_CONTROL, LOCATION, REFERER, USER_AGENT};
use http::{HeaderMap, HeaderValue, Method};

use self::arrival::{Arrival, EdgeSecrets};

pub struct Redirector {
    cache: Arc<LinkCache>,
    secrets: EdgeSecrets,
    clicks: Arc<DirectClicks>,
}

impl Redirector {
    pub fn new(cache: Arc<LinkCache>, edge_secrets: Vec<String>, clicks: Arc<DirectClicks>) -> Self {
        Self { cache, secrets: EdgeSecrets::new(edge_secrets), clicks }
    }

    pub async fn visit(
        &self,
        code: Option<&str>,
        method: &Method,
        headers: &HeaderMap,
        peer: IpAddr,
    ) -> Response {
        if !matches!(*method, Method::GET | Method::HEAD) {
            return page(Page::WrongMethod);
        }
        let Some(code) = code else { return page(Page::NotFound) };
        let (arrival, host) = self.secrets.arrival(headers);
        let domain = self.cache.domain_of(host);
        let link = match self.cache.get(code, &domain).await {
            Ok(Some(link)) => link,
            Ok(None) => return page(Page::NotFound),
            Err(_) => return page(Page::Unavailable),
        };
        let now = hopline_store::now();
        match resolve(&link.record, now) {
            Answer::Redirect(redirect) => {
                // A visit through the Worker is in the edge's logs, and would count twice.
                if method != Method::HEAD && arrival != Arrival::Edge {
                    let text =
                        |name| headers.get(name).map(|value| String::from_utf8_lossy(value.as_bytes()));
                    self.clicks.record(Visit {
                        kv_key: &kv_key(code, &domain),
                        time: now,
                        address: peer,
                        user_agent: &text(USER_AGENT).unwrap_or_default(),
                        referrer: &text(REFERER).unwrap_or_default(),
                    });
                }
                // Anyone can name a host, and a shared cache would keep the answer under the real one.
                let cache =
                    if arrival == Arrival::Unverified { CachePolicy::NoStore } else { redirect.cache };
                redirect_to(redirect.status, redirect.location, cache)
            }
            Answer::Page(shown) => page(shown),
            Answer::AskOrigin => page(Page::Unavailable),
        }
    }
}

fn redirect_to(status: u16, location: &str, cache: CachePolicy) -> Response {
    let response = Response::builder().status(status).header(LOCATION, location);
    let response = match cache.header() {
        Cow::Borrowed(value) => response.header(CACHE_CONTROL, HeaderValue::from_static(value)),
        Cow::Owned(value) => response.header(CACHE_CONTROL, value),
    };
    response.body(Body::empty()).unwrap_or_else(|_| page(Page::Unavailable))
}

fn page(page: Page) -> Response {
    let response = Response::builder().status(page.status());
    let response = page.headers().fold(response, |response, (name, value)| response.header(name, value));
    response.body(page.html().into()).expect("a page's status and headers are constants")
}
