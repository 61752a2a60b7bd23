//! What a domain answers where it has no link.

use axum::response::Response;
use hopline_resolve::{CachePolicy, LinkKey, Page, Redirect, Visit, forward};

use super::visit::OriginVisit;
use super::{Redirector, respond};
use crate::http::with_body;
use crate::limits::Limit;

impl Redirector {
    pub(super) async fn miss(&self, code: Option<&str>, domain: &str, visit: &OriginVisit<'_>) -> Response {
        let domains = self.cache.domains();
        let settings = domains.settings(domain);
        let file = |content_type, body: Option<String>| match body {
            Some(body) => with_body(
                200,
                [("content-type", content_type), ("cache-control", CachePolicy::NO_STORE_HEADER)],
                body,
            ),
            None => respond::page(Page::NotFound),
        };
        let json = |value: &Option<serde_json::Value>| {
            file("application/json", value.as_ref().map(ToString::to_string))
        };
        let fallback = |url: Option<String>| {
            url.map_or_else(
                || respond::page(Page::NotFound),
                |url| respond::redirect(&Redirect::fallback(url)),
            )
        };
        let key = match (visit.path(), code) {
            ("/", _) => return fallback(settings.root_url.clone()),
            ("/robots.txt", _) => return file("text/plain; charset=utf-8", settings.robots_txt.clone()),
            ("/.well-known/apple-app-site-association", _) => {
                return json(&settings.apple_app_site_association);
            }
            ("/.well-known/assetlinks.json", _) => return json(&settings.asset_links),
            (_, None | Some(".well-known")) => return respond::page(Page::NotFound),
            (_, Some(code)) => LinkKey::new(code, domain),
        };
        if settings.ignore_case {
            match self.store.link_in_any_case(&key).await {
                // On to the real short URL, so that the click is counted there under its own code.
                Ok(Some(real)) => {
                    let spliced = forward("x://host", visit.path(), visit.query());
                    return fallback(Some(spliced.replacen(
                        "x://host",
                        &format!("/{}", real.path_segment()),
                        1,
                    )));
                }
                Ok(None) => {}
                Err(_) => return respond::page(Page::Unavailable),
            }
        }
        // Behind a fallback, an unknown code may well be a link of the former provider's.
        if settings.not_found_url.is_none()
            && let Err(refusal) = self.limits.take(Limit::Misses, &visit.client.network(), 1).await
        {
            return respond::limited(refusal);
        }
        fallback(settings.not_found_url.as_ref().map(|url| url.replace("{code}", &key.path_segment())))
    }
}
