//! Answering visits at the origin.

mod arrival;
mod cache;
mod freshness;
mod guard;
mod miss;
mod respond;
mod visit;

use std::net::IpAddr;
use std::sync::Arc;

use anyhow::Context;
use axum::response::Response;
pub use cache::LinkCache;
pub use freshness::{POLL, follow_changes};
use hopline_clicks::direct::{self, DirectClicks};
use hopline_resolve::{Answer, CachePolicy, LinkKey, Page, Visit, kv_key, resolve};
use hopline_settings::ServerSettings;
use hopline_store::Store;
use http::Method;
use http::request::Parts;
use hyper::body::Incoming;

use self::arrival::{Arrival, EdgeSecrets};
use self::guard::Attempts;
use self::visit::{Geoip, OriginVisit};

pub struct Redirector {
    store: Store,
    cache: Arc<LinkCache>,
    clicks: Arc<DirectClicks>,
    secrets: EdgeSecrets,
    geoip: Option<Geoip>,
    attempts: Attempts,
}

impl Redirector {
    pub fn new(
        store: Store,
        cache: Arc<LinkCache>,
        clicks: Arc<DirectClicks>,
        settings: &ServerSettings,
    ) -> anyhow::Result<Self> {
        let open = |file: &std::path::PathBuf| {
            Geoip::open_readfile(file)
                .with_context(|| format!("cannot use {} as `geoip_file`", file.display()))
        };
        let (secrets, geoip) =
            (EdgeSecrets::new(settings.edge_secrets()), settings.geoip_file.as_ref().map(open).transpose()?);
        Ok(Self { store, cache, clicks, secrets, geoip, attempts: Attempts::default() })
    }

    pub async fn visit(&self, code: Option<&str>, request: &Parts, body: Incoming, peer: IpAddr) -> Response {
        let (arrival, host) = self.secrets.arrival(&request.headers);
        let visit = OriginVisit { request, arrival, peer, geoip: self.geoip.as_ref() };
        let domain = self.cache.domain_of(host);
        let link = match code {
            Some(code) => self.cache.get(code, &domain).await,
            None => Ok(None),
        };
        let Ok(link) = link else { return respond::page(Page::Unavailable) };
        let takes_a_password = link.as_ref().is_some_and(|link| link.password_hash.is_some());
        if !(matches!(request.method, Method::GET | Method::HEAD)
            || (request.method == Method::POST && takes_a_password))
        {
            return respond::page(Page::WrongMethod);
        }
        let (Some(code), Some(link)) = (code, link) else {
            return Box::pin(self.miss(code, &domain, &visit)).await;
        };

        let now = hopline_store::now();
        let mut redirect = match resolve(&link.record, &visit, now) {
            Answer::Redirect(redirect) if redirect.is_fallback() => return respond::redirect(&redirect),
            Answer::Redirect(redirect) => redirect,
            Answer::Page(page) => return respond::page(page),
            Answer::AskOrigin => return respond::page(Page::Unavailable),
        };
        if takes_a_password || link.is_limited {
            if let Some(refusal) =
                Box::pin(self.refusal(&LinkKey::new(code, &domain), &link, &visit, body)).await
            {
                return refusal;
            }
            redirect.cache = CachePolicy::NoStore;
        }
        // After a 307 or 308, the browser would post the password to the destination.
        if takes_a_password {
            redirect.status = 302;
        }
        // Anyone can name a host, and a shared cache would keep the answer under the real one.
        if arrival == Arrival::Unverified {
            redirect.cache = CachePolicy::NoStore;
        }
        // A visit through the Worker is in the edge's logs, and would count twice.
        if request.method != Method::HEAD && arrival != Arrival::Edge {
            self.clicks.record(direct::Visit {
                kv_key: &kv_key(code, &domain),
                time: now,
                address: peer,
                user_agent: &visit.text(http::header::USER_AGENT),
                referrer: &visit.text(http::header::REFERER),
                country: &|| visit.country(),
            });
        }
        respond::redirect(&redirect)
    }
}
