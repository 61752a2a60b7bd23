//! The status that the API and `hopline kv status --json` both give.

use hopline_kv_sync::{LedgerError, Status};
use hopline_store::Store;
use serde::Serialize;
use utoipa::ToSchema;

use crate::time::Time;

#[derive(Serialize, ToSchema)]
pub struct KvStatus {
    pub namespaces: Vec<NamespaceStatus>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct NamespaceStatus {
    pub id: String,
    pub state: Activity,
    /// The most keys in KV if only hot links are published; null if all are.
    pub hot_keys: Option<usize>,
    /// Keys that wait to be written or deleted.
    pub queue_depth: u64,
    /// Of those, links that have changed.
    pub pending_changes: u64,
    pub oldest_pending_change_at: Option<Time>,
    /// Keys that KV keeps refusing.
    pub set_aside: u64,
    /// The first 20.
    pub set_aside_keys: Vec<String>,
    pub last_error: Option<LastError>,
    pub budget: BudgetLeft,
    /// Null unless one is under way.
    pub backfill: Option<BackfillProgress>,
    /// The background check's last whole pass.
    pub last_check: Option<LastCheck>,
}

#[derive(Clone, Copy, PartialEq, Serialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Activity {
    Publishing,
    /// The last call failed, and will be made again.
    Retrying,
    /// The token or the namespace is wrong.
    Paused,
    /// No process is publishing to this namespace.
    Unattended,
}

#[derive(Serialize, ToSchema)]
pub struct LastError {
    pub at: Time,
    pub message: String,
}

/// The account's, which its namespaces share.
#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BudgetLeft {
    /// API calls that could be made at once; two more come each second.
    pub calls_left: u64,
    pub throttled_until: Option<Time>,
    pub writes_today: u64,
    /// Null if there is no limit.
    pub writes_left: Option<u64>,
    pub deletes_today: u64,
    pub deletes_left: Option<u64>,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct BackfillProgress {
    pub started_at: Time,
    pub done: u64,
    pub total: u64,
}

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct LastCheck {
    pub finished_at: Time,
    pub checked: u64,
    pub missing: u64,
    pub stale: u64,
    pub unknown: u64,
}

impl KvStatus {
    pub async fn of(store: &Store) -> Result<Self, LedgerError> {
        let mut namespaces = Vec::new();
        for namespace in store.namespaces().await? {
            let status = Status::of(store, &namespace.id).await?;
            namespaces.push(NamespaceStatus::new(namespace.id, status));
        }
        Ok(Self { namespaces })
    }
}

impl NamespaceStatus {
    fn new(id: String, status: Status) -> Self {
        let state = match &status.last_failure {
            _ if !status.has_publisher => Activity::Unattended,
            _ if status.paused().is_some() => Activity::Paused,
            Some(failure) if failure.lasts && status.queued > 0 => Activity::Retrying,
            _ => Activity::Publishing,
        };
        let [(writes_today, writes_left), (deletes_today, deletes_left)] = status.today;
        Self {
            id,
            state,
            hot_keys: status.policy.hot_keys,
            queue_depth: status.queued,
            pending_changes: status.changes,
            oldest_pending_change_at: status.oldest_change_at.map(Time),
            set_aside: status.set_aside,
            set_aside_keys: status.set_aside_keys,
            last_error: status
                .last_failure
                .map(|failure| LastError { at: Time(failure.at), message: failure.message }),
            budget: BudgetLeft {
                calls_left: status.calls_left,
                throttled_until: status.throttled_until.map(Time),
                writes_today,
                writes_left,
                deletes_today,
                deletes_left,
            },
            backfill: status.backfill.map(|at| BackfillProgress {
                started_at: Time(at.started_at),
                done: at.done,
                total: at.total,
            }),
            last_check: status.last_check.map(|pass| LastCheck {
                finished_at: Time(pass.finished_at),
                checked: pass.findings.checked,
                missing: pass.findings.missing.count,
                stale: pass.findings.stale.count,
                unknown: pass.findings.unknown.count,
            }),
        }
    }
}
