//! One namespace's copy of the links, and what publishing, backfill and verification share to reach it.

use std::time::Duration;

use hopline_resolve::{LinkKey, Millis};
use serde::{Deserialize, Serialize};

use crate::backfill::Backfill;
use crate::client::{Client, KvError, Transport};
use crate::ledger::Result;
use crate::verify::Audit;
use crate::{Budget, Ledger, Namespace, Policy};

/// No host is called this, so it marks a key whose "code" is a name that Hopline would never write.
const FOREIGN: &str = "/";

#[derive(Clone, Debug)]
pub struct Options {
    /// How long after it was begun an unanswered request may still land.
    pub settling_time: Millis,
    /// How long KV's reads and lists may trail its writes.
    pub lag: Millis,
    pub idle_poll: Millis,
    /// While calls are scarce, changes gather this long, which leaves calls for everything else.
    pub live_gap: Millis,
    /// How long a key waits when the day's quota cannot pay for it.
    pub quota_retry: Millis,
    /// How often the hot links are chosen.
    pub hot_interval: Millis,
    /// The pause between the background check's calls; `None` turns it off.
    pub check_interval: Option<Millis>,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            settling_time: 600_000,
            lag: 70_000,
            idle_poll: 200,
            live_gap: 1_000,
            quota_retry: 600_000,
            hot_interval: 60_000,
            check_interval: None,
        }
    }
}

/// What every process needs to know about a namespace.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Standing {
    pub(crate) account: String,
    pub policy: Policy,
    pub(crate) last_failure: Option<Failure>,
    pub(crate) last_delete_at: Millis,
    pub(crate) backfill: Option<Backfill>,
    pub(crate) audit: Audit,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Failure {
    pub at: Millis,
    pub message: String,
    /// Only an operator can mend it.
    pub pauses: bool,
    /// No call has succeeded since.
    pub lasts: bool,
}

impl Standing {
    pub async fn of(ledger: &impl Ledger, namespace: &str) -> Result<Self> {
        ledger.document(&Self::document(namespace)).await
    }

    pub fn document(namespace: &str) -> String {
        format!("kv/namespace/{namespace}")
    }
}

#[derive(Clone)]
pub struct Mirror<L, T> {
    pub(crate) ledger: L,
    pub(crate) client: Client<T>,
    pub(crate) options: Options,
    pub namespace: Namespace,
}

impl<L: Ledger, T: Transport> Mirror<L, T> {
    /// Touches nothing.
    pub fn new(ledger: L, transport: T, namespace: Namespace, options: Options) -> Self {
        Self { ledger, client: Client::new(transport), options, namespace }
    }

    /// From now on every change is queued for this namespace. With no policy it keeps the one it has.
    pub async fn register(&self, policy: Option<Policy>) -> Result<()> {
        self.update_standing(|standing| {
            standing.account.clone_from(&self.namespace.account);
            standing.policy = policy.unwrap_or(standing.policy);
        })
        .await?;
        self.ledger.register(self.id()).await
    }

    pub fn id(&self) -> &str {
        &self.namespace.id
    }

    pub async fn standing(&self) -> Result<Standing> {
        Standing::of(&self.ledger, self.id()).await
    }

    pub(crate) async fn update_standing<R: Send>(
        &self,
        change: impl FnOnce(&mut Standing) -> R + Send,
    ) -> Result<R> {
        self.ledger.update_document(&Standing::document(self.id()), change).await
    }

    pub(crate) async fn budget(&self) -> Result<Budget> {
        self.ledger.document(&budget_document(&self.namespace.account)).await
    }

    pub(crate) async fn update_budget<R: Send>(
        &self,
        change: impl FnOnce(&mut Budget, Millis) -> R + Send,
    ) -> Result<R> {
        let name = budget_document(&self.namespace.account);
        self.ledger.update_document(&name, |budget| change(budget, self.ledger.now())).await
    }

    /// Stops every caller on the account for as long as Cloudflare asks.
    pub(crate) async fn heed(&self, error: &KvError) -> Result<()> {
        let KvError::Throttled { seconds } = error else { return Ok(()) };
        self.update_budget(|budget, now| budget.block(now + Millis::from(*seconds) * 1_000)).await
    }
}

pub(crate) fn budget_document(account: &str) -> String {
    format!("kv/budget/{account}")
}

pub(crate) fn lease_document(namespace: &str) -> String {
    format!("kv/lease/{namespace}")
}

pub(crate) fn name_in_kv(key: &LinkKey) -> String {
    if key.domain == FOREIGN { key.code.clone() } else { key.kv_key() }
}

pub(crate) fn key_named(name: &str) -> LinkKey {
    LinkKey::from_kv_key(name)
        .filter(|key| key.domain != FOREIGN)
        .unwrap_or_else(|| LinkKey::new(name, FOREIGN))
}

pub(crate) async fn sleep(millis: Millis) {
    tokio::time::sleep(Duration::from_millis(millis.max(0).unsigned_abs())).await;
}
