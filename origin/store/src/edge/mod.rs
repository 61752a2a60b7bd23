//! The store's side of publishing to KV.

mod keys;
mod ledger;
mod namespaces;
mod outbox;
mod survey;

use std::collections::HashSet;

use hopline_kv_sync::KeyState;
use hopline_resolve::LinkKey;
pub use namespaces::Registered;

use crate::{Link, Result, Stage, Store, sql};

/// How a link stands at the edge. With several namespaces, the last variant that applies to any.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum EdgeState {
    None,
    Published,
    Pending,
}

impl EdgeState {
    fn of(link: &Link, state: &KeyState) -> Self {
        if state.published_version >= Some(link.version) {
            Self::Published
        } else if state.queued.is_some() {
            Self::Pending
        } else {
            Self::None
        }
    }
}

impl Store {
    /// Those of these links that every namespace has as they are now, with no stray write left to land.
    /// A reclaimed code must be absent.
    pub async fn settled_at_the_edge(&self, link_keys: &[LinkKey]) -> Result<Vec<LinkKey>> {
        let mut links: Vec<_> = self.rows_of(link_keys, sql!("TRUE")).await?.into_values().collect();
        let namespaces = self.namespaces().await?;
        if !namespaces.is_empty() && !links.is_empty() {
            let undispatched: HashSet<_> = self.undispatched(&links).await?.into_iter().collect();
            links.retain(|link| !undispatched.contains(&link.key));
            for namespace in namespaces {
                let states = keys::read(self.into(), &namespace.id, link_keys).await?;
                let is_settled = |link: &Link, state: &KeyState| {
                    state.queued.is_none() && (link.stage < Stage::Retiring || !state.is_present())
                };
                links.retain(|link| states.get(&link.key).is_none_or(|state| is_settled(link, state)));
            }
        }
        Ok(links.into_iter().map(|link| link.key).collect())
    }

    /// One state per link, in order.
    pub async fn edge_states(&self, links: &[Link]) -> Result<Vec<EdgeState>> {
        let mut states = vec![EdgeState::None; links.len()];
        let mut namespaces = self.namespaces().await?;
        namespaces.retain(|namespace| namespace.in_use);
        if namespaces.is_empty() || links.is_empty() {
            return Ok(states);
        }
        // The outbox first: a change leaves it only once it is in the queues.
        let undispatched: HashSet<_> = self.undispatched(links).await?.into_iter().collect();
        let link_keys: Vec<_> = links.iter().map(|link| link.key.clone()).collect();
        for namespace in namespaces {
            let known = keys::read(self.into(), &namespace.id, &link_keys).await?;
            for (link, state) in links.iter().zip(&mut states) {
                let here = match known.get(&link.key) {
                    _ if undispatched.contains(&link.key) => EdgeState::Pending,
                    Some(key_state) => EdgeState::of(link, key_state),
                    None => EdgeState::None,
                };
                *state = here.max(*state);
            }
        }
        Ok(states)
    }
}
