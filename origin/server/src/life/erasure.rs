//! Erasing a link or an owner from every tier. The order is recorded first, and a job finishes it.

use hopline_resolve::{LinkKey, Millis};
use hopline_store::{DAY, Erasure, Result, Step, now};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;
use uuid::Uuid;

use super::Life;
use crate::http::Problem;
use crate::keys::Caller;
use crate::time::Time;

/// By then every instance has heard, and any mint that was under way has ended.
const SPREAD: Millis = 2_000;

/// Exactly one of `code` and `owner`.
#[derive(Default, Deserialize, ToSchema, clap::Args)]
#[serde(deny_unknown_fields)]
pub struct ErasureOrder {
    /// One link, by its code or its short URL
    #[arg(long)]
    pub code: Option<String>,
    /// That link's domain
    #[arg(long, value_name = "HOST")]
    pub domain: Option<String>,
    /// Every link of this owner, and its API keys
    #[arg(long)]
    pub owner: Option<String>,
}

/// Each tier has the time at which it was done, or null.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
#[schema(as = Erasure)]
pub struct ErasureStatus {
    #[schema(value_type = String)]
    pub id: Uuid,
    pub done: bool,
    /// How many links it has erased.
    pub links: i64,
    pub requested_at: Time,
    pub database: Option<Time>,
    pub caches: Option<Time>,
    pub kv: Option<Time>,
    pub clicks: Option<Time>,
    /// When the log bucket's copies expire, going by `logs_retention_days`.
    pub logs_expire_at: Time,
    /// When Kafka's do, going by `kafka_retention_days`.
    pub kafka_expires_at: Time,
}

impl Life {
    /// The links stop redirecting before this returns.
    pub async fn order_erasure(&self, admin: &Caller, order: ErasureOrder) -> Result<Uuid, Problem> {
        let mut erasure = Erasure { id: Uuid::now_v7(), requested_at: now(), ..Erasure::default() };
        match (order.code, order.domain, order.owner) {
            (Some(code), domain, None) => {
                let link = self.links.named(admin, code, domain.as_deref()).await?;
                if let Some(earlier) = self.links.store.erasure_of(&link.key).await? {
                    return Ok(earlier);
                }
                (erasure.link, erasure.owner) = (Some(link.key), Some(link.owner));
            }
            (None, None, Some(owner)) if !owner.trim().is_empty() => {
                erasure.owner = Some(owner.trim().into())
            }
            _ => {
                return Err(Problem::invalid(
                    "invalid_target",
                    "code",
                    "Give exactly one of code (with its domain, if need be) and owner.",
                ));
            }
        }
        self.links.store.put_erasure(&erasure).await?;
        self.erase_rows(&erasure).await?;
        Ok(erasure.id)
    }

    pub async fn erasure_status(&self, id: Uuid) -> Result<Option<ErasureStatus>> {
        let Some(erasure) = self.links.store.erasure(id).await? else { return Ok(None) };
        let after = |days: u32| Time(erasure.database.unwrap_or_else(now) + Millis::from(days) * DAY);
        Ok(Some(ErasureStatus {
            id,
            done: erasure.is_done(),
            links: self.links.store.erased_count(id).await?,
            requested_at: Time(erasure.requested_at),
            database: erasure.database.map(Time),
            caches: erasure.caches.map(Time),
            kv: erasure.kv.map(Time),
            clicks: erasure.clicks.map(Time),
            logs_expire_at: after(self.settings.logs_retention_days),
            kafka_expires_at: after(self.settings.kafka_retention_days),
        }))
    }

    /// Gives how many it finished. A tier that is down holds no other back.
    pub async fn carry_erasures_on(&self) -> Result<u64> {
        let (mut finished, mut failure) = (0, Ok(()));
        for mut erasure in self.links.store.unfinished_erasures().await? {
            if now() < erasure.requested_at + SPREAD {
                continue;
            }
            if erasure.database.is_none() {
                self.erase_rows(&erasure).await?;
                (erasure.database, erasure.owner) = (Some(now()), None);
            }
            let id = erasure.id;
            for (tier, done_at) in [
                (Tier::Caches, &mut erasure.caches),
                (Tier::Kv, &mut erasure.kv),
                (Tier::Clicks, &mut erasure.clicks),
            ] {
                if done_at.is_none() {
                    match self.clear(tier, id).await {
                        Ok(is_clear) => *done_at = is_clear.then(now),
                        Err(error) => failure = Err(error),
                    }
                }
            }
            self.links.store.put_erasure(&erasure).await?;
            finished += u64::from(erasure.is_done());
        }
        failure.map(|()| finished)
    }

    async fn erase_rows(&self, erasure: &Erasure) -> Result<()> {
        let (store, owner, step) =
            (&self.links.store, erasure.owner.as_deref().unwrap_or_default(), Step::Erase(erasure.id));
        if let Some(key) = &erasure.link {
            if store.erased_count(erasure.id).await? == 0 {
                self.advance(vec![key.clone()], step).await?;
            }
            return store.erase_claims_of(owner, Some(&key.code)).await;
        }
        store.erase_keys_of(owner).await?;
        let mut walk = store.links_of(owner);
        while let Some(keys) = walk.next_page().await? {
            self.advance(keys, step).await?;
        }
        store.erase_claims_of(owner, None).await
    }

    /// Whether the tier now holds nothing of these links.
    async fn clear(&self, tier: Tier, erasure: Uuid) -> Result<bool> {
        let (store, mut keys) = (&self.links.store, Vec::<LinkKey>::new());
        loop {
            keys = store.erased_links(erasure, keys.last()).await?;
            let is_clear = match tier {
                _ if keys.is_empty() => return Ok(true),
                Tier::Caches => self.overwrite_shared_copies(&keys).await?,
                Tier::Kv => store.settled_at_the_edge(&keys).await?.len() == keys.len(),
                Tier::Clicks => self.sink.erase(&store.barriers(&keys).await?).await.map(|()| true)?,
            };
            if !is_clear {
                return Ok(false);
            }
        }
    }

    async fn overwrite_shared_copies(&self, keys: &[LinkKey]) -> Result<bool> {
        let asked_at = now();
        for link in self.links.store.links(keys).await?.values() {
            if !self.links.cache.sources.share(link, asked_at).await {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

#[derive(Clone, Copy)]
enum Tier {
    Caches,
    Kv,
    Clicks,
}
