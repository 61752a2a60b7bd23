//! Background jobs. Each runs in one process at a time, in a server or as a command.

use std::time::Duration;

use anyhow::Result;
use clap::ValueEnum;
use futures_util::future::join_all;
use hopline_store::now;

use crate::abuse;
use crate::life::Life;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
pub enum Job {
    /// Announce the links that have expired
    Expire,
    /// Turn links past their grace period into tombstones, and reclaim old codes if that is on
    Purge,
    /// Carry erasures on
    Erase,
    /// Remove clicks that are older than they may be
    Retain,
    /// Send link events to the webhooks
    Webhooks,
    /// Take down the links that are on a block list
    Sweep,
    /// Remove old bookkeeping rows, and summarise past days' clicks
    Tidy,
}

impl Job {
    fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    fn pause(self) -> Duration {
        Duration::from_millis(match self {
            Self::Expire | Self::Erase | Self::Sweep | Self::Webhooks => 2_000,
            Self::Tidy => 10_000,
            Self::Purge => 60_000,
            Self::Retain => 3_600_000,
        })
    }

    /// A cheap look, so that a frequent job takes no lease while it has nothing to do.
    async fn is_due(self, life: &Life) -> Result<bool> {
        Ok(match self {
            Self::Expire => life.has_expired_links().await?,
            Self::Erase => !life.links.store.unfinished_erasures().await?.is_empty(),
            Self::Sweep => abuse::sweep_is_due(&life.links).await?,
            Self::Purge | Self::Retain | Self::Tidy | Self::Webhooks => true,
        })
    }

    /// Gives how many links, erasures or events it dealt with; `None` if another process has the job.
    pub async fn run(self, life: &Life) -> Result<Option<u64>> {
        let store = &life.links.store;
        let work = async {
            Ok(match self {
                Self::Expire => life.expire().await?,
                Self::Purge => life.expire().await.and(life.purge().await)?,
                Self::Erase => life.carry_erasures_on().await?,
                Self::Retain => life.thin_clicks().await.map(|()| 0)?,
                Self::Webhooks => life.webhooks.deliver(store).await?,
                Self::Sweep => abuse::sweep(&life.links).await?,
                Self::Tidy => store.prune(now()).await.and(life.sink.summarise().await).map(|()| 0)?,
            })
        };
        if self.is_due(life).await? { store.alone(&self.name(), work).await } else { Ok(Some(0)) }
    }

    async fn repeat(self, life: &Life) {
        if self == Self::Webhooks {
            return life.webhooks.deliver_for_ever(&life.links.store).await;
        }
        loop {
            if let Err(error) = self.run(life).await {
                tracing::warn!("the job {} failed, and will run again: {error:#}", self.name());
            }
            tokio::time::sleep(self.pause()).await;
        }
    }
}

pub async fn run_all(life: &Life) {
    join_all(Job::value_variants().iter().map(|job| job.repeat(life))).await;
}
