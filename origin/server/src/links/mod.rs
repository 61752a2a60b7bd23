//! Minting and managing links. The API and the commands both go through [`Links`].

mod api;
mod destination;
mod idempotency;
mod input;
mod list;
mod manage;
mod mint;
mod view;

use std::sync::Arc;

pub use api::routes;
pub use destination::with_scheme;
use hopline_settings::LinkSettings;
use hopline_store::{Result, Store};
pub use input::NewLink;

use crate::codes::Generator;
use crate::redirect::LinkCache;

/// Where a server leaves its public URL for the commands.
pub const PUBLIC_URL_DOCUMENT: &str = "public-url";

pub struct Links {
    store: Store,
    cache: Arc<LinkCache>,
    codes: Generator,
    policy: Policy,
    publishes_new_links: bool,
}

/// What decides whether a link is acceptable.
struct Policy {
    settings: LinkSettings,
    public_url: String,
}

impl Links {
    pub async fn open(
        store: Store,
        cache: Arc<LinkCache>,
        settings: LinkSettings,
        public_url: String,
    ) -> Result<Self> {
        let codes = Generator::open(store.clone()).await?;
        let publishes_new_links = crate::kv::publishes_new_links(&store).await?;
        Ok(Self { store, cache, codes, publishes_new_links, policy: Policy { settings, public_url } })
    }
}
