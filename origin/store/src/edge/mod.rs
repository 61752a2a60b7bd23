//! The store's side of publishing to KV.

mod keys;
mod ledger;
mod namespaces;
mod outbox;
mod survey;

use std::collections::HashSet;

use hopline_kv_sync::KeyState;
pub use namespaces::Registered;

use crate::{Link, Result, Store};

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
            let known = keys::read(&self.readers, &namespace.id, &link_keys).await?;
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
