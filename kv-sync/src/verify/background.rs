//! The same check, one page at a time and without end. Its cursor is stored, so restarts lose nothing.

use hopline_resolve::Millis;
use serde::{Deserialize, Serialize};

use super::{Check, Cursor, Error, Findings, Mend};
use crate::client::{KvError, Transport};
use crate::ledger::Result;
use crate::{Ledger, Mirror};

/// Filling a namespace and removing others' keys are the operator's decisions.
const MEND: Mend = Mend { stale: true, lost: true, unpublished: false, unknown: false };
/// Between passes it rests for this many steps, so that a small site does not spend its reads on checks.
const REST_STEPS: Millis = 12;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub(crate) struct Audit {
    cursor: Cursor,
    findings: Findings,
    stepped_at: Option<Millis>,
    pub last_pass: Option<Pass>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Pass {
    pub finished_at: Millis,
    pub findings: Findings,
}

impl<L: Ledger, T: Transport> Mirror<L, T> {
    /// Takes a step if one is due, and gives the time to wait.
    pub(crate) async fn check_in_background(&self) -> Result<Millis> {
        let Some(interval) = self.options.check_interval else { return std::future::pending().await };
        let (mut audit, now) = (self.standing().await?.audit, self.ledger.now());
        let rested_at = audit.last_pass.as_ref().map_or(0, |pass| pass.finished_at + REST_STEPS * interval);
        if let Some(stepped_at) = audit.stepped_at {
            if let wait @ 1.. = rested_at.max(stepped_at + interval) - now {
                return Ok(wait);
            }
            self.advance(&mut audit).await?;
        }
        audit.stepped_at = Some(now);
        self.update_standing(|standing| standing.audit = audit).await?;
        Ok(interval)
    }

    async fn advance(&self, audit: &mut Audit) -> Result<()> {
        let mut check = Check { mend: MEND, findings: audit.findings.clone(), ..Check::default() };
        match self.step(audit.cursor.clone(), &mut check).await {
            Ok(Some(cursor)) => (audit.cursor, audit.findings) = (cursor, check.findings),
            Ok(None) => {
                let Findings { missing, stale, unknown, .. } = &check.findings;
                if missing.count + stale.count + unknown.count > 0 {
                    let (missing, stale, unknown) = (missing.count, stale.count, unknown.count);
                    tracing::warn!(
                        namespace = self.id(),
                        missing,
                        stale,
                        unknown,
                        "KV has drifted; see `hopline kv status`"
                    );
                }
                *audit = Audit {
                    last_pass: Some(Pass { finished_at: self.ledger.now(), findings: check.findings }),
                    ..Audit::default()
                };
            }
            Err(Error::Ledger(error)) => return Err(error),
            Err(Error::Kv(error)) => {
                tracing::warn!(namespace = self.id(), "the background check failed: {error}");
                // KV's cursor may have expired.
                if matches!(error, KvError::Rejected(_)) {
                    (audit.cursor, audit.findings) = Default::default();
                }
            }
        }
        Ok(())
    }
}
