//! Clicks as the API shows them.

mod api;
mod csv;
mod report;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

pub use api::routes;
use hopline_clicks::Sink;
use hopline_clicks::direct::DirectClicks;
use hopline_clicks::stats::{Request, Scope, Stats};
use hopline_resolve::LinkKey;
use hopline_store::{Error, Link, Result};
pub use report::{Report, StatsParams, csv_response, report, scope_of};
use tokio::time::timeout;

/// How long reading links waits for their clicks.
const PATIENCE: Duration = Duration::from_secs(3);

/// Each read first writes this server's own recent clicks, so it never lags behind them.
pub struct Clicks {
    pub sink: Sink,
    pub direct: Arc<DirectClicks>,
}

impl Clicks {
    /// For a command, which has no visits of its own.
    pub fn of(sink: Sink) -> Self {
        Self { direct: Arc::new(DirectClicks::new(sink.clone(), Default::default())), sink }
    }

    /// `None` if the sink fails: managing links must not depend on analytics.
    pub async fn of_links(&self, links: &[Link]) -> Option<HashMap<LinkKey, u64>> {
        let keys: Vec<_> = links.iter().map(|link| link.key.clone()).collect();
        let read = async {
            self.direct.flush(&keys.iter().map(LinkKey::kv_key).collect::<Vec<_>>()).await?;
            self.sink.clicks(&keys).await
        };
        let clicks = timeout(PATIENCE, read).await.unwrap_or_else(|elapsed| Err(Error::new(elapsed)));
        clicks.inspect_err(|error| tracing::warn!("cannot read links' clicks: {error}")).ok()
    }

    /// For each link, people's clicks on each of the last UTC days. All are 0 if the sink fails.
    pub async fn by_day(&self, links: &[LinkKey], days: usize) -> Vec<Vec<u64>> {
        let first_day = hopline_store::now() / hopline_store::DAY + 1 - days as i64;
        let clicks = timeout(PATIENCE, self.sink.daily_clicks(links, first_day))
            .await
            .ok()
            .and_then(Result::ok)
            .unwrap_or_default();
        let of_link = |link: &LinkKey| {
            (first_day..)
                .take(days)
                .map(|day| clicks.get(&(link.clone(), day)).copied().unwrap_or_default())
                .collect()
        };
        links.iter().map(of_link).collect()
    }

    async fn stats(&self, request: Request) -> Result<Stats> {
        match &request.scope {
            Scope::Link(link) => self.direct.flush(&[link.kv_key()]).await?,
            Scope::Owner(_) | Scope::Everyone => self.direct.flush_all().await?,
        }
        self.sink.stats(request, hopline_store::now()).await
    }
}
