//! The life cycle of data: expiry, purging, reclamation, erasure, retention and events.

mod api;
mod erasure;
mod purge;
mod webhooks;

use std::sync::Arc;

use anyhow::Result;
pub use api::routes;
pub use erasure::{ErasureOrder, ErasureStatus};
use futures_util::{StreamExt, TryStreamExt, stream};
use hopline_clicks::{Retention, Sink};
use hopline_resolve::LinkKey;
use hopline_settings::LifeSettings;
use hopline_store::{DAY, Step, now};
pub use webhooks::Webhooks;

use crate::links::{CHANGES_AT_ONCE, Links};

pub struct Life {
    pub links: Arc<Links>,
    pub sink: Sink,
    pub webhooks: Webhooks,
    settings: LifeSettings,
}

impl Life {
    pub fn new(links: Arc<Links>, sink: Sink, settings: LifeSettings) -> Result<Self> {
        Ok(Self { webhooks: Webhooks::new(&settings)?, links, sink, settings })
    }

    pub async fn thin_clicks(&self) -> Result<()> {
        let first_day = |days: u32| if days == 0 { 0 } else { (now() / DAY - i64::from(days)).max(0) };
        let totals_from = first_day(self.settings.keep_totals_days);
        Ok(self
            .sink
            .thin(Retention {
                user_agents_from: first_day(self.settings.keep_user_agents_days),
                details_from: first_day(self.settings.keep_details_days).max(totals_from),
                totals_from,
            })
            .await?)
    }

    /// Gives how many links the step applied to.
    async fn advance(&self, keys: Vec<LinkKey>, step: Step) -> hopline_store::Result<u64> {
        let advance = |key: LinkKey| async move {
            let link = self.links.store.advance_link(&key, step).await?;
            if let Some(link) = link.as_ref().filter(|_| !matches!(step, Step::Expire | Step::Free)) {
                self.links.cache.written(link).await;
            }
            Ok(u64::from(link.is_some()))
        };
        let counts: Vec<_> = stream::iter(keys)
            .map(advance)
            .buffer_unordered(CHANGES_AT_ONCE)
            .boxed()
            .try_collect::<Vec<_>>()
            .await
            .map_err(|error: hopline_store::Error| error)?;
        Ok(counts.into_iter().sum())
    }
}
