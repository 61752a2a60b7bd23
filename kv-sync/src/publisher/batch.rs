//! One batch: record the attempt, read the links, send, record the answer. That order is what makes a
//! late or lost request harmless.

use std::collections::HashSet;
use std::time::Duration;

use hopline_resolve::LinkKey;
use uuid::Uuid;

use super::Publisher;
use crate::client::{KvError, Pair, Transport};
use crate::ledger::Result;
use crate::{Budget, Ledger};

impl<L: Ledger, T: Transport> Publisher<L, T> {
    pub(super) async fn publish(&self, keys: &[LinkKey]) -> Result<std::result::Result<(), KvError>> {
        let take = |budget: &mut Budget| budget.take(self.ledger.now());
        while let Err(wait) = self.ledger.update_document(&self.namespace.budget_document(), take).await? {
            tokio::time::sleep(Duration::from_millis(wait.unsigned_abs())).await;
        }
        let (namespace, attempt) = (&self.namespace.id, Uuid::new_v4().as_u64_pair().0 as i64);
        let (begun, settling_time) = (self.ledger.now(), self.options.settling_time);
        self.ledger
            .update_keys(namespace, keys, |_, state| state.begin(attempt, begun, settling_time))
            .await?;
        let links = self.ledger.current(keys).await?;
        let pairs: Vec<_> = std::iter::zip(keys, &links)
            .filter_map(|(key, link)| {
                Some(Pair { key: key.kv_key(), value: link.as_ref()?.record.to_json() })
            })
            .collect();

        let outcome = self.client.write(&pairs).await.map(HashSet::<String>::from_iter);
        let now = self.ledger.now();
        self.ledger
            .update_keys(namespace, keys, |index, state| match &outcome {
                Ok(refused) if refused.contains(&keys[index].kv_key()) => state.refuse(attempt, now),
                Ok(_) => state.succeed(attempt, links[index].as_ref().map(|link| link.version), now),
                Err(KvError::Unanswered(_)) => {}
                Err(_) => state.withdraw(attempt, now),
            })
            .await?;
        Ok(outcome.map(drop))
    }
}
