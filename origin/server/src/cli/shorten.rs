use anyhow::Result;
use clap::Args;
use hopline_settings::LinkSettings;
use hopline_store::Store;

use super::{Output, Owner};
use crate::keys::Caller;
use crate::links::{Links, NewLink, with_scheme};
use crate::time::Time;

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
    /// The domain to make it on [default: the default domain]
    #[arg(long, value_name = "HOST")]
    domain: Option<String>,
    /// Give the existing link with this destination and these settings, if there is one
    #[arg(long)]
    reuse: bool,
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
        let links = Links::without_server(store, self.settings).await?;
        links.policy().check_public_url()?;
        let caller = Caller::command_line(&self.owner.owner);
        let new = NewLink {
            long_url: with_scheme(&self.url).into(),
            custom_alias: self.alias,
            private: Some(self.private),
            expires_at: self.expires_at,
            title: self.title,
            tags: Some(self.tags),
            domain: self.domain,
            reuse: Some(self.reuse),
            ..NewLink::default()
        };

        let link = links.view_of_new(links.mint(&caller, vec![Ok(new)]).await?.remove(0)?);
        if let Some(reason) = &link.status_reason {
            tracing::warn!("the link is held until `hopline abuse release`: {reason}");
        }
        output.print(&link, &link.short_url)
    }
}
