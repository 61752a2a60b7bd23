//! One batch: record the attempt, read the links, send, record the answer. That order is what makes a
//! late or lost request harmless.

use std::collections::HashSet;

use hopline_resolve::{LinkKey, Millis};
use uuid::Uuid;

use super::pace::Pace;
use crate::budget::Operation;
use crate::client::{KvError, Pair, Transport};
use crate::key_state::WRITE_SPACING;
use crate::ledger::Result;
use crate::mirror::{name_in_kv, sleep};
use crate::policy::Action;
use crate::{Budget, Current, Failure, KeyState, Ledger, Mirror, Policy, Wish};

/// A longer wait for a call means that the account is throttled, and the attempt is better given up.
const LONGEST_WAIT_FOR_A_CALL: Millis = 2_000;
/// How long the keys of a rejected batch are kept out of other batches while it is taken apart.
const QUARANTINE: Millis = 30_000;

/// The keys of one API call.
struct Call {
    operation: Operation,
    attempt: i64,
    begun_at: Millis,
    keys: Vec<LinkKey>,
    actions: Vec<Action>,
}

type Answer = std::result::Result<HashSet<String>, KvError>;

impl<L: Ledger, T: Transport> Mirror<L, T> {
    pub(super) async fn publish(&self, keys: &[LinkKey], budget: &Budget, pace: &mut Pace) -> Result<()> {
        let policy = self.standing().await?.policy;
        for call in self.begin(keys, &policy, budget).await? {
            if call.keys.is_empty() {
                continue;
            }
            if !self.pay_for(&call, &policy).await? {
                let now = self.ledger.now();
                self.ledger
                    .update_keys(self.id(), &call.keys, |_, state| state.withdraw(call.attempt, now, 0))
                    .await?;
                continue;
            }
            let links = match call.operation {
                Operation::Write => self.ledger.current(&call.keys).await?,
                Operation::Delete => vec![None; call.keys.len()],
            };
            // A process that was frozen must not send what could land after the settling time.
            let sent_at = self.ledger.now();
            if sent_at - call.begun_at > self.options.settling_time / 4 {
                continue;
            }
            let answer = self.send(&call, &links).await;
            pace.learn(call.keys.len(), self.ledger.now() - sent_at, answer.as_ref().err());
            self.account_for(&call, answer.as_ref().err()).await?;
            self.record(&call, &links, &answer).await?;
            if matches!(answer, Err(KvError::Rejected(_))) && call.keys.len() > 1 {
                let ready_at = self.ledger.now() + WRITE_SPACING;
                pace.suspects.extend(
                    call.keys.chunks(call.keys.len().div_ceil(2)).map(|half| (ready_at, half.to_vec())),
                );
            }
        }
        Ok(())
    }

    async fn begin(&self, keys: &[LinkKey], policy: &Policy, budget: &Budget) -> Result<[Call; 2]> {
        let (attempt, begun_at) = (Uuid::new_v4().as_u64_pair().0 as i64, self.ledger.now());
        let call = |operation| Call { operation, attempt, begun_at, keys: Vec::new(), actions: Vec::new() };
        let [mut deletes, mut writes] = [Operation::Delete, Operation::Write].map(call);
        let mut allowance = budget.allowance(policy, begun_at);
        // The ledger may take keys in any order, so where the day's allowance could run out they go singly.
        let is_scarce =
            allowance.writes.min(allowance.deletes).saturating_sub(policy.reserve()) < keys.len() as u64;
        let mut actions = vec![None; keys.len()];
        let step = if is_scarce { 1 } else { keys.len().max(1) };
        for (some, actions) in keys.chunks(step).zip(actions.chunks_mut(step)) {
            let begin = |index: usize, state: &mut KeyState| {
                let now = self.ledger.now();
                match state.may_begin(now).then(|| policy.action(state, &mut allowance)) {
                    Some(Action::Wait) => state.postpone(now + self.options.quota_retry),
                    Some(Action::Drop) => state.queued = None,
                    Some(action) => {
                        state.begin(attempt, now, self.options.settling_time);
                        actions[index] = Some(action);
                    }
                    None => {}
                }
            };
            self.ledger.update_keys(self.id(), some, begin).await?;
        }
        for (key, action) in keys.iter().zip(actions).filter_map(|(key, action)| Some((key, action?))) {
            let call = if action == Action::Write { &mut writes } else { &mut deletes };
            call.keys.push(key.clone());
            call.actions.push(action);
        }
        Ok([deletes, writes])
    }

    /// Takes a call and the keys' quota from the budget, which other mirrors draw on too.
    async fn pay_for(&self, call: &Call, policy: &Policy) -> Result<bool> {
        let pay = |budget: &mut Budget, now| {
            if budget.left(call.operation, policy, now).is_some_and(|left| left < call.keys.len() as u64) {
                return Err(Millis::MAX);
            }
            budget.take_call(0, now).map(|()| budget.spend(call.operation, call.keys.len() as i64, now))
        };
        loop {
            match self.update_budget(pay).await? {
                Ok(()) => return Ok(true),
                Err(wait) if wait <= LONGEST_WAIT_FOR_A_CALL => sleep(wait).await,
                Err(_) => return Ok(false),
            }
        }
    }

    async fn send(&self, call: &Call, links: &[Option<Current>]) -> Answer {
        let names = call.keys.iter().map(name_in_kv);
        let refused = match call.operation {
            Operation::Delete => self.client.delete(&names.collect::<Vec<_>>()).await,
            Operation::Write => {
                let pair = |(key, link): (_, &Option<Current>)| {
                    Some(Pair { key, value: link.as_ref()?.record.to_json() })
                };
                self.client.write(&names.zip(links).filter_map(pair).collect::<Vec<_>>()).await
            }
        };
        refused.map(HashSet::from_iter)
    }

    async fn record(&self, call: &Call, links: &[Option<Current>], answer: &Answer) -> Result<()> {
        let (attempt, now) = (call.attempt, self.ledger.now());
        self.ledger
            .update_keys(self.id(), &call.keys, |index, state| {
                match (answer, call.actions[index], &links[index]) {
                    (Ok(refused), ..) if refused.contains(&name_in_kv(&call.keys[index])) => {
                        state.refuse(attempt, now)
                    }
                    (Ok(_), Action::DeleteInstead, _) => {
                        state.stand_down(attempt, now, now + self.options.quota_retry)
                    }
                    (Ok(_), Action::Write, None) => {
                        // There is no such link, so nothing was sent for it.
                        state.withdraw(attempt, now, 0);
                        state.wish = if state.requeued { state.wish } else { Wish::Remove };
                    }
                    (Ok(_), _, link) => state.succeed(attempt, link.as_ref().map(|link| link.version), now),
                    // Either may have written some keys, or may yet: the attempt stays open.
                    (Err(KvError::Unanswered(_) | KvError::QuotaSpent), ..) => {}
                    (Err(KvError::Rejected(_)), ..) if call.keys.len() == 1 => state.refuse(attempt, now),
                    (Err(KvError::Rejected(_)), ..) => state.withdraw(attempt, now, QUARANTINE),
                    (Err(_), ..) => state.withdraw(attempt, now, 0),
                }
            })
            .await
    }

    /// Brings the budget, and what operators are shown, up to date with an answer.
    async fn account_for(&self, call: &Call, error: Option<&KvError>) -> Result<()> {
        let now = self.ledger.now();
        if let Some(error) = error {
            let consequence =
                if error.needs_an_operator() { "is paused" } else { "failed and will be retried" };
            tracing::warn!(namespace = self.id(), "publishing {consequence}: {error}");
            self.heed(error).await?;
            self.update_budget(|budget, now| {
                budget.spend(call.operation, -(call.keys.len() as i64), now);
                if *error == KvError::QuotaSpent {
                    budget.exhaust(call.operation, now, now + self.options.quota_retry);
                }
            })
            .await?;
        }
        self.update_standing(|standing| {
            if call.operation == Operation::Delete {
                standing.last_delete_at = now;
            }
            match (error, &mut standing.last_failure) {
                (Some(error), failure) => {
                    *failure = Some(Failure {
                        at: now,
                        message: error.to_string(),
                        pauses: error.needs_an_operator(),
                        lasts: true,
                    });
                }
                (None, Some(failure)) => failure.lasts = false,
                (None, None) => {}
            }
        })
        .await
    }
}
