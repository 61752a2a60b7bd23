//! Chooses which links to publish when only the most clicked are.

use std::collections::HashSet;

use hopline_resolve::{LinkKey, Millis};

use crate::client::{MAX_BULK_KEYS, Transport};
use crate::ledger::Result;
use crate::{KeyFilter, Ledger, Mirror, Priority, Traffic, Wish};

/// A link that is in KV counts as this many times higher in the ranking, so that links near the cut do
/// not spend the day's writes on changing places.
const INCUMBENCY: usize = 2;

/// Hottest first.
fn choose(ranking: Vec<LinkKey>, kept: &HashSet<LinkKey>, most: usize) -> Vec<LinkKey> {
    let mut ranked: Vec<_> = (1..).zip(ranking).collect();
    ranked.sort_by_key(|(rank, key)| if kept.contains(key) { (*rank, 0) } else { (rank * INCUMBENCY, 1) });
    ranked.into_iter().take(most).map(|(_, key)| key).collect()
}

impl<L: Ledger, T: Transport> Mirror<L, T> {
    /// Gives the time to wait before choosing again.
    pub(crate) async fn choose_hot_links(&self, traffic: &impl Traffic) -> Result<Millis> {
        let Some(most) = self.standing().await?.policy.hot_keys else { return Ok(self.options.hot_interval) };
        let (ledger, id) = (&self.ledger, self.id());
        let kept: HashSet<_> =
            ledger.find_keys(id, KeyFilter::Kept(None), usize::MAX).await?.into_iter().collect();
        let chosen = choose(traffic.hottest(most * INCUMBENCY).await?, &kept, most);

        let (staying, mut entering): (Vec<_>, Vec<_>) =
            chosen.into_iter().partition(|key| kept.contains(key));
        let mut cooled: Vec<_> = kept.difference(&staying.iter().cloned().collect()).cloned().collect();
        cooled.sort_unstable();
        self.wish(&cooled, Wish::Usual, Priority::Fill).await?;

        // Keys take up room until their delete has settled, except those that are chosen again.
        let chosen: HashSet<_> = entering.iter().cloned().collect();
        let surplus = ledger.find_keys(id, KeyFilter::Surplus, most + MAX_BULK_KEYS).await?;
        let (returning, leaving): (Vec<_>, Vec<_>) =
            surplus.into_iter().partition(|key| chosen.contains(key));
        let returned: HashSet<_> = returning.iter().collect();
        entering.retain(|key| !returned.contains(key));
        let room = most.saturating_sub(staying.len() + returning.len() + leaving.len());
        let crowded = entering.len() > room;
        entering.truncate(room);
        let now = ledger.now();

        ledger
            .update_keys(id, &leaving, |_, state| {
                if state.queued.is_none() {
                    state.enqueue(Priority::Fill, now);
                }
            })
            .await?;
        // A returning key is written again, since its delete may be under way.
        self.wish(&[returning, entering].concat(), Wish::Keep, Priority::FillHot).await?;
        Ok(self.options.hot_interval / if crowded && !cooled.is_empty() { 10 } else { 1 })
    }

    async fn wish(&self, keys: &[LinkKey], wish: Wish, priority: Priority) -> Result<()> {
        let first_due = self.ledger.now() - keys.len() as Millis;
        self.ledger
            .update_keys(self.id(), keys, |index, state| {
                state.wish = wish;
                state.enqueue(priority, first_due + index as Millis);
            })
            .await
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_in_kv_yields_only_to_a_clearly_hotter_one() {
        let keys = |codes: &str| codes.chars().map(|code| LinkKey::new(code, "")).collect::<Vec<_>>();
        let chosen = |ranking, kept| choose(keys(ranking), &keys(kept).into_iter().collect(), 2);
        assert_eq!(chosen("acb", "ab"), keys("ab"));
        assert_eq!(chosen("cadb", "ab"), keys("ac"));
        assert_eq!(chosen("a", "ab"), keys("a"));
    }
}
