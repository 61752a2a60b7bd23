//! Whether a well-formed destination may be linked to.

use std::sync::{Arc, PoisonError, RwLock};
use std::time::{Duration, SystemTime};

use anyhow::Result;
use hopline_settings::{ScreeningSettings, Treatment};
use http::StatusCode;
use tokio::sync::Semaphore;
use tokio::time::{Instant, timeout_at};
use url::Url;

use super::lists::{Listing, Lists};
use super::web_risk::WebRisk;
use crate::http::Problem;

const LOOK_AT_FILES: Duration = Duration::from_secs(1);
const LOOKUPS_AT_ONCE: usize = 32;
/// For all of one link's lookups, their wait for a turn included.
const LOOKUP_PATIENCE: Duration = Duration::from_secs(20);

type Stamps = Vec<Option<(SystemTime, u64)>>;

pub struct Screen {
    settings: ScreeningSettings,
    lists: RwLock<Arc<Lists>>,
    /// Of the files as they were before `lists` was first read.
    first_stamps: Stamps,
    web_risk: Option<WebRisk>,
    lookups: Semaphore,
}

enum Doubt {
    Unlisted,
    Suspicious(String),
    Unchecked,
}

impl Screen {
    pub fn open(settings: ScreeningSettings) -> Result<Self> {
        let first_stamps = stamps(&settings);
        let lists = Lists::read(&settings.block_lists, &settings.allow_lists)?;
        let web_risk =
            settings.web_risk_key.clone().map(|key| WebRisk::new(settings.web_risk_url.clone(), key));
        let (web_risk, lookups) = (web_risk.transpose()?, Semaphore::new(LOOKUPS_AT_ONCE));
        Ok(Self { lists: RwLock::new(lists.into()), settings, first_stamps, web_risk, lookups })
    }

    pub(super) fn lists(&self) -> Arc<Lists> {
        Arc::clone(&self.lists.read().unwrap_or_else(PoisonError::into_inner))
    }

    pub fn is_blocked(&self, url: &Url) -> bool {
        matches!(self.lists().listing(url), Listing::Blocked(_))
    }

    /// Gives the reason to hold a link with these destinations, if there is one.
    pub async fn review(&self, destinations: &[&String]) -> Result<Option<String>, Problem> {
        if self.web_risk.is_none() && self.settings.unlisted == Treatment::Accept {
            return Ok(None);
        }
        let urls: Vec<_> = destinations.iter().filter_map(|url| Url::parse(url).ok()).collect();
        let (deadline, mut hold) = (Instant::now() + LOOKUP_PATIENCE, None);
        for url in urls {
            if self.lists().listing(&url) == Listing::Allowed {
                continue;
            }
            let unlisted = self.treat(Doubt::Unlisted, &url)?;
            let doubt = timeout_at(deadline, self.look_up(&url)).await.unwrap_or(Some(Doubt::Unchecked));
            let looked_up = doubt.map(|doubt| self.treat(doubt, &url)).transpose()?.flatten();
            hold = hold.or(looked_up).or(unlisted);
        }
        Ok(hold)
    }

    async fn look_up(&self, url: &Url) -> Option<Doubt> {
        let web_risk = self.web_risk.as_ref().filter(|_| matches!(url.scheme(), "http" | "https"))?;
        let _turn = self.lookups.acquire().await;
        match web_risk.threats(url).await {
            Ok(threats) => threats.map(Doubt::Suspicious),
            Err(error) => {
                tracing::warn!("Web Risk did not answer: {:#}", anyhow::Error::from(error));
                Some(Doubt::Unchecked)
            }
        }
    }

    fn treat(&self, doubt: Doubt, url: &Url) -> Result<Option<String>, Problem> {
        let host = url.host_str().unwrap_or(url.scheme());
        let (treatment, reason) = match &doubt {
            Doubt::Unlisted => (self.settings.unlisted, format!("{host} is not on the allow list")),
            Doubt::Suspicious(kinds) => {
                (self.settings.suspicious, format!("Web Risk lists the destination at {host}: {kinds}"))
            }
            Doubt::Unchecked => {
                (self.settings.unchecked, format!("Web Risk could not be asked about {host}"))
            }
        };
        match (treatment, doubt) {
            (Treatment::Accept, _) => Ok(None),
            (Treatment::Hold, _) => Ok(Some(reason)),
            (Treatment::Refuse, Doubt::Unchecked) => {
                Err(Problem::later(format!("{reason}. Try again shortly.")))
            }
            (Treatment::Refuse, _) => {
                Err(Problem::new(StatusCode::BAD_REQUEST, "blocked_destination", format!("{reason}.")))
            }
        }
    }

    /// Reads the lists again whenever their files have changed and then kept still, so that a download
    /// under way is not taken for the list.
    pub async fn follow_files(self: Arc<Self>) {
        let (mut loaded, mut last_seen) = (self.first_stamps.clone(), Stamps::new());
        loop {
            tokio::time::sleep(LOOK_AT_FILES).await;
            let seen = stamps(&self.settings);
            if seen != loaded && seen == last_seen {
                loaded.clone_from(&seen);
                match Arc::clone(&self).reload().await {
                    Ok(()) => tracing::info!("the block and allow lists are reloaded"),
                    Err(error) => tracing::error!("the former lists stay in force: {error:#}"),
                }
            }
            last_seen = seen;
        }
    }

    async fn reload(self: Arc<Self>) -> Result<()> {
        tokio::task::spawn_blocking(move || {
            let lists = Lists::read(&self.settings.block_lists, &self.settings.allow_lists)?.into();
            *self.lists.write().unwrap_or_else(PoisonError::into_inner) = lists;
            Ok(())
        })
        .await?
    }
}

fn stamps(settings: &ScreeningSettings) -> Stamps {
    let files = settings.block_lists.iter().chain(&settings.allow_lists);
    files.map(|file| file.metadata().and_then(|facts| Ok((facts.modified()?, facts.len()))).ok()).collect()
}
