//! Minting and managing links. The API and the commands both go through [`Links`].

mod api;
mod destination;
mod history;
mod idempotency;
mod input;
mod list;
mod manage;
mod mint;
pub mod password;
mod rules;
mod view;

use std::sync::Arc;

pub use api::routes;
pub use destination::with_scheme;
use hopline_settings::LinkSettings;
use hopline_store::{Domains, Result, Store};
pub use input::NewLink;

use crate::codes::Generator;
use crate::redirect::LinkCache;

/// Where a server leaves its public URL for the commands.
pub const PUBLIC_URL_DOCUMENT: &str = "public-url";

/// Where a default `hopline serve` listens, for a store that no server has opened yet.
const DEFAULT_PUBLIC_URL: &str = "http://127.0.0.1:8080";

pub struct Links {
    pub store: Store,
    pub cache: Arc<LinkCache>,
    codes: Generator,
    policy: Policy,
    publishes_new_links: bool,
}

/// What decides whether a link is acceptable.
#[derive(Clone)]
pub struct Policy {
    settings: LinkSettings,
    pub public_url: String,
    pub domains: Arc<Domains>,
}

impl Links {
    pub async fn open(
        store: Store,
        cache: Arc<LinkCache>,
        settings: LinkSettings,
        public_url: String,
    ) -> Result<Self> {
        let domains = cache.domains();
        let codes = Generator::open(store.clone()).await?;
        let publishes_new_links = crate::kv::publishes_new_links(&store).await?;
        Ok(Self {
            store,
            cache,
            codes,
            publishes_new_links,
            policy: Policy { settings, public_url, domains },
        })
    }

    /// For a command. The public URL is the setting, or else that of the server that last ran.
    pub async fn without_server(store: &Store, settings: LinkSettings) -> Result<Self> {
        let stored = store.document(PUBLIC_URL_DOCUMENT).await?;
        let public_url = settings.public_url.clone().or(stored).unwrap_or_else(|| DEFAULT_PUBLIC_URL.into());
        Self::open(store.clone(), Arc::new(LinkCache::new(store.clone(), 0).await?), settings, public_url)
            .await
    }

    pub fn policy(&self) -> Policy {
        Policy { domains: self.cache.domains(), ..self.policy.clone() }
    }
}
