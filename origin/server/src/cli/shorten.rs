use std::sync::Arc;

use anyhow::Result;
use clap::Args;
use hopline_settings::LinkSettings;
use hopline_store::Store;

use super::{Output, Owner};
use crate::links::{Links, NewLink, PUBLIC_URL_DOCUMENT, with_scheme};
use crate::redirect::LinkCache;
use crate::time::Time;

/// Where a default `hopline serve` listens, for a store that no server has opened yet.
const DEFAULT_PUBLIC_URL: &str = "http://127.0.0.1:8080";

#[derive(Args)]
pub struct Shorten {
    /// The destination; https:// is added if it has no scheme
    url: String,
    /// The code to use in place of a generated one
    #[arg(long)]
    alias: Option<String>,
    /// Use a code of 22 random characters
    #[arg(long, conflicts_with = "alias")]
    private: bool,
    /// When the link ends, such as 2030-01-01T12:00:00Z
    #[arg(long, value_name = "TIME")]
    expires_at: Option<Time>,
    /// A title to find the link by
    #[arg(long)]
    title: Option<String>,
    /// A tag; give it again for more
    #[arg(long = "tag", value_name = "TAG")]
    tags: Vec<String>,
    #[command(flatten)]
    owner: Owner,
    #[command(flatten)]
    settings: LinkSettings,
}

impl Shorten {
    pub(super) async fn run(self, store: &Store, output: Output) -> Result<()> {
        let stored = store.document(PUBLIC_URL_DOCUMENT).await?;
        let public_url =
            self.settings.public_url.clone().or(stored).unwrap_or_else(|| DEFAULT_PUBLIC_URL.into());
        let cache = Arc::new(LinkCache::new(store.clone(), 0).await?);
        let links = Links::open(store.clone(), cache, self.settings, public_url).await?;
        let new = NewLink {
            long_url: with_scheme(&self.url).into(),
            custom_alias: self.alias,
            private: Some(self.private),
            expires_at: self.expires_at,
            title: self.title,
            tags: Some(self.tags),
        };

        let link = links.view_of_new(links.mint(&self.owner.owner, "", vec![Ok(new)]).await?.remove(0)?);
        output.print(&link, &link.short_url)
    }
}
