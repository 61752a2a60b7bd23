//! Passwords and click limits, which only the origin can decide.

use std::time::Duration;

use axum::response::Response;
use hopline_resolve::{LinkKey, PAGE_HEADERS, Page, html};
use http::Method;
use http_body_util::{BodyExt, Limited};
use hyper::body::Incoming;

use super::visit::OriginVisit;
use super::{Redirector, respond};
use crate::http::with_body;
use crate::limits::Limit;
use crate::links::password;
use crate::lookup::Cached;

const FORM_BYTES: usize = 4_096;
const FORM_TIMEOUT: Duration = Duration::from_secs(10);

/// With no `action`, it posts to the address that was visited, forwarded path and query included.
const FORM: &str = r#"<form method="post">
<label for="password">Password</label>
<input id="password" name="password" type="password" autocomplete="off" required autofocus>
<button>Open the link</button>
</form>
"#;

impl Redirector {
    /// `None` lets the visitor through, and has then used one click of a limit.
    pub(super) async fn refusal(
        &self,
        key: &LinkKey,
        link: &Cached,
        visit: &OriginVisit<'_>,
        body: Incoming,
    ) -> Option<Response> {
        let ask = |status, advice| {
            with_body(status, PAGE_HEADERS, html("This link needs a password", advice, FORM))
        };
        if let Some(hash) = &link.password_hash {
            if visit.request.method != Method::POST {
                return Some(ask(200, "Enter it to go on."));
            }
            let guesser = format!("{} {}", key.kv_key(), visit.client.network());
            if let Err(refusal) = self.limits.take(Limit::Passwords, &guesser, 1).await {
                return Some(
                    refusal.with_retry_after(ask(
                        429,
                        "That was too many tries. Wait a minute, then try again.",
                    )),
                );
            }
            if !password::matches(posted_password(body).await.unwrap_or_default(), hash.clone()).await {
                return Some(ask(403, "That password is wrong. Try again."));
            }
        }
        if !link.is_limited {
            return None;
        }
        // A browser throws a failed prefetch away, and asks again when the link is really followed.
        if ["sec-purpose", "purpose"].iter().any(|name| visit.text(*name).contains("prefetch")) {
            return Some(respond::page(Page::Unavailable));
        }
        if visit.request.method == Method::HEAD || self.clicks.is_bot(&visit.text(http::header::USER_AGENT)) {
            let page = html(
                "Open this link in a browser",
                "It can be used only so many times, so previews do not follow it.",
                "",
            );
            return Some(with_body(200, PAGE_HEADERS, page));
        }
        match self.store.use_click(key).await {
            Ok(true) => None,
            Ok(false) => Some(respond::page(Page::Gone)),
            Err(_) => Some(respond::page(Page::Unavailable)),
        }
    }
}

async fn posted_password(body: Incoming) -> Option<String> {
    let form = tokio::time::timeout(FORM_TIMEOUT, Limited::new(body, FORM_BYTES).collect())
        .await
        .ok()?
        .ok()?
        .to_bytes();
    url::form_urlencoded::parse(&form).find(|(name, _)| name == "password").map(|(_, value)| value.into())
}
