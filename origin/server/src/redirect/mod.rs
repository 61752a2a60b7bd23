//! Answering visits at the origin.

mod guard;
mod miss;
mod respond;
mod visit;

use std::sync::Arc;

use anyhow::Context;
use axum::response::Response;
use hopline_clicks::direct::{self, DirectClicks};
use hopline_resolve::{Answer, CachePolicy, LinkKey, Page, Visit, kv_key, resolve};
use hopline_settings::ServerSettings;
use hopline_store::Store;
use http::Method;
use http::request::Parts;
use hyper::body::Incoming;

use self::visit::{Geoip, OriginVisit};
use crate::http::{Arrival, Client, Load, Work, host_of};
use crate::limits::{Limit, Limits};
use crate::lookup::{Cached, LinkCache};
use crate::observe::{COUNTERS, Tier};

pub struct Redirector {
    store: Store,
    cache: Arc<LinkCache>,
    clicks: Arc<DirectClicks>,
    geoip: Option<Geoip>,
    pub load: Load,
    limits: Arc<Limits>,
}

impl Redirector {
    pub fn new(
        store: Store,
        cache: Arc<LinkCache>,
        clicks: Arc<DirectClicks>,
        limits: Arc<Limits>,
        settings: &ServerSettings,
    ) -> anyhow::Result<Self> {
        let open = |file: &std::path::PathBuf| {
            Geoip::open_readfile(file)
                .with_context(|| format!("cannot use {} as `geoip_file`", file.display()))
        };
        Ok(Self {
            store,
            cache,
            clicks,
            limits,
            load: Load::new(settings.max_pending),
            geoip: settings.geoip_file.as_ref().map(open).transpose()?,
        })
    }

    /// An address that keeps guessing gets only what is in memory. A shared one is spared, or a wrong
    /// setting would let one guesser take the links from everyone.
    async fn look_up(
        &self,
        code: &str,
        domain: &str,
        client: &Client,
    ) -> Result<Option<Arc<Cached>>, Response> {
        if !client.is_shared {
            self.limits.check(Limit::Misses, &client.network()).map_err(respond::limited)?;
        }
        let _turn = self.load.admit(Work::Lookup).ok_or_else(|| respond::page(Page::Unavailable))?;
        self.cache.get(code, domain).await.map_err(|_| respond::page(Page::Unavailable))
    }

    pub async fn visit(
        &self,
        code: Option<&str>,
        request: &Parts,
        body: Incoming,
        client: Client,
    ) -> Response {
        let (visit, arrival) = (OriginVisit { request, client, geoip: self.geoip.as_ref() }, client.arrival);
        let (domain, mut now) = (self.cache.domain_of(host_of(&request.headers)), hopline_store::now());
        let mut link =
            code.and_then(|code| COUNTERS.looked_up(Tier::Process, self.cache.peek(code, &domain, now)));
        if let (Some(code), None) = (code, &link) {
            match Box::pin(self.look_up(code, &domain, &client)).await {
                Ok(found) => (link, now) = (found, hopline_store::now()),
                Err(refusal) => return refusal,
            }
        }
        let takes_a_password = link.as_ref().is_some_and(|link| link.password_hash.is_some());
        if !(matches!(request.method, Method::GET | Method::HEAD)
            || (request.method == Method::POST && takes_a_password))
        {
            return respond::page(Page::WrongMethod);
        }
        let (Some(code), Some(link)) = (code, link) else {
            return Box::pin(self.miss(code, &domain, &visit)).await;
        };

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
                address: client.address,
                user_agent: &visit.text(http::header::USER_AGENT),
                referrer: &visit.text(http::header::REFERER),
                country: &|| visit.country(),
            });
        }
        respond::redirect(&redirect)
    }
}
