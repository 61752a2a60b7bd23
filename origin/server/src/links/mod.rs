//! Minting and managing links. The API and the commands both go through [`Links`].

mod anonymous;
mod api;
mod destination;
mod history;
mod idempotency;
mod input;
mod list;
mod manage;
mod mint;
pub mod password;
mod patch;
mod reuse;
mod rules;
mod view;

use std::sync::Arc;

pub use anonymous::Anonymous;
pub use api::{Addressed, DomainParam, qr, routes};
pub use destination::with_scheme;
pub use history::History;
use hopline_settings::LinkSettings;
use hopline_store::{Bans, Domains, Store};
pub use idempotency::LONGEST_KEY;
pub use input::NewLink;
pub use list::{LONGEST_SEARCH, ListParams};
pub use manage::CHANGES_AT_ONCE;
pub use patch::{LONGEST_TAG, LONGEST_TITLE, MOST_TAGS, one_line};
pub use rules::{MOST_RULES, MOST_VARIANTS};
pub use view::LinkView;

use crate::abuse::Screen;
use crate::codes::Generator;
use crate::limits::Limits;
use crate::lookup::{LinkCache, Sources};
use anyhow::Result;

/// Where a server leaves its public URL for the commands.
pub const PUBLIC_URL_DOCUMENT: &str = "public-url";

/// Where a default `hopline serve` listens, for a store that no server has opened yet.
const DEFAULT_PUBLIC_URL: &str = "http://127.0.0.1:8080";

pub struct Links {
    pub store: Store,
    pub cache: Arc<LinkCache>,
    pub screen: Arc<Screen>,
    limits: Arc<Limits>,
    codes: Generator,
    settings: LinkSettings,
    pub public_url: String,
    publishes_new_links: bool,
}

/// What decides whether a link is acceptable.
pub struct Policy<'a> {
    settings: &'a LinkSettings,
    screen: &'a Screen,
    pub public_url: &'a str,
    pub domains: Arc<Domains>,
    bans: Arc<Bans>,
}

impl Links {
    pub async fn open(
        store: Store,
        cache: Arc<LinkCache>,
        limits: Arc<Limits>,
        settings: LinkSettings,
        public_url: String,
    ) -> Result<Self> {
        let screen = Arc::new(Screen::open(settings.screening.clone())?);
        let codes = Generator::open(store.clone(), settings.reclaim_codes).await?;
        let publishes_new_links = crate::kv::publishes_new_links(&store).await?;
        Ok(Self { store, cache, screen, limits, codes, settings, public_url, publishes_new_links })
    }

    /// For a command, which has no limits.
    pub async fn without_server(store: &Store, settings: LinkSettings) -> Result<Self> {
        let public_url = public_url(store, &settings).await?;
        let cache = Arc::new(LinkCache::new(Sources::open(store, &settings.cache, None).await?, 0).await?);
        Self::open(store.clone(), cache, Arc::default(), settings, public_url).await
    }

    pub fn reclaims_codes(&self) -> bool {
        self.settings.reclaim_codes
    }

    pub fn policy(&self) -> Policy<'_> {
        let (domains, bans) = (self.cache.domains(), self.cache.bans());
        Policy { settings: &self.settings, screen: &self.screen, public_url: &self.public_url, domains, bans }
    }
}

/// For a command: the setting, or else that of the server that last ran.
pub async fn public_url(store: &Store, settings: &LinkSettings) -> Result<String> {
    let stored = store.document(PUBLIC_URL_DOCUMENT).await?;
    Ok(settings.public_url.clone().or(stored).unwrap_or_else(|| DEFAULT_PUBLIC_URL.into()))
}
