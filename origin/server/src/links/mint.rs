//! Minting: choose each item's code and link id, then insert. The primary key settles every conflict.

use hopline_resolve::LinkKey;
use hopline_store::{Link, Slot};
use http::StatusCode;
use uuid::Uuid;

use super::Links;
use super::idempotency::Held;
use super::input::{Draft, Naming, NewLink};
use crate::codes;
use crate::http::Problem;

pub type Outcome = Result<Link, Problem>;

/// The items of one request on their way into the store.
pub(super) struct Batch {
    owner: String,
    domain: String,
    items: Vec<Item>,
    /// Where each item goes. An idempotent request records this before it inserts anything.
    pub plan: Vec<Option<Slot>>,
}

enum Item {
    Waiting(Draft),
    Done(Outcome),
}

impl Links {
    /// One outcome per item, in order. `Err` means that the store failed.
    pub async fn mint(
        &self,
        owner: &str,
        domain: &str,
        items: Vec<Result<NewLink, Problem>>,
    ) -> Result<Vec<Outcome>, Problem> {
        self.finish(self.batch(owner, domain, items), None).await
    }

    pub(super) fn batch(&self, owner: &str, domain: &str, items: Vec<Result<NewLink, Problem>>) -> Batch {
        let now = hopline_store::now();
        let drafts = items.into_iter().map(|item| item?.validate(&self.policy, now));
        let items: Vec<_> = drafts
            .map(|draft| draft.map_or_else(|refusal| Item::Done(Err(refusal)), Item::Waiting))
            .collect();
        Batch {
            owner: owner.into(),
            domain: self.cache.domain_of(domain),
            plan: vec![None; items.len()],
            items,
        }
    }

    /// Gives a slot to each waiting item that lacks one.
    pub(super) async fn plan(&self, batch: &mut Batch) -> Result<(), Problem> {
        for (item, slot) in batch.items.iter().zip(&mut batch.plan) {
            if let (Item::Waiting(draft), None) = (item, &slot) {
                let code = match &draft.naming {
                    Naming::Generated => self.codes.next().await?,
                    Naming::Private => codes::unguessable(),
                    Naming::Alias(alias) => alias.clone(),
                };
                *slot = Some(Slot { code, domain: batch.domain.clone(), id: Uuid::now_v7() });
            }
        }
        Ok(())
    }

    /// Adopts an earlier attempt's plan, and the links that it got in even if they would now be refused.
    pub(super) async fn resume(&self, batch: &mut Batch, plan: &[Option<Slot>]) -> Result<(), Problem> {
        batch.plan = plan.to_vec();
        let keys: Vec<_> = plan.iter().flatten().map(key_of).collect();
        let existing = self.store.links(&keys).await?;
        for (item, slot) in batch.items.iter_mut().zip(plan) {
            let own =
                slot.as_ref().and_then(|slot| existing.get(&key_of(slot)).filter(|link| link.id == slot.id));
            if let Some(link) = own {
                *item = Item::Done(Ok(link.clone()));
            }
        }
        Ok(())
    }

    pub(super) async fn finish(
        &self,
        mut batch: Batch,
        mut claim: Option<&mut Held>,
    ) -> Result<Vec<Outcome>, Problem> {
        while batch.items.iter().any(|item| matches!(item, Item::Waiting(_))) {
            self.plan(&mut batch).await?;
            if let Some(claim) = &mut claim {
                claim.record_plan(&batch.plan).await?;
            }
            self.insert_waiting(&mut batch).await?;
        }
        let outcome = |item| if let Item::Done(outcome) = item { Some(outcome) } else { None };
        Ok(batch.items.into_iter().filter_map(outcome).collect())
    }

    async fn insert_waiting(&self, batch: &mut Batch) -> Result<(), Problem> {
        let now = hopline_store::now();
        let (mut places, mut links) = (Vec::new(), Vec::new());
        for (index, planned) in batch.items.iter().zip(&batch.plan).enumerate() {
            if let (Item::Waiting(draft), Some(slot)) = planned {
                places.push((index, matches!(draft.naming, Naming::Alias(_))));
                links.push(Link::new(key_of(slot), slot.id, batch.owner.clone(), draft.content.clone(), now));
            }
        }
        let inserted = self.store.insert_links(&links).await?;
        for (((index, is_alias), link), inserted) in places.into_iter().zip(links).zip(inserted) {
            let (id, key) = (link.id, link.key.clone());
            // A stalled earlier attempt at this same request may have just put the link in.
            let own = if inserted {
                Some(link)
            } else {
                self.store.link(&key).await?.filter(|other| other.id == id)
            };
            match own {
                Some(link) => batch.items[index] = Item::Done(Ok(link)),
                None if is_alias => batch.items[index] = Item::Done(Err(alias_taken(&key.code))),
                None => batch.plan[index] = None,
            }
        }
        Ok(())
    }
}

fn key_of(slot: &Slot) -> LinkKey {
    LinkKey::new(&slot.code, &slot.domain)
}

fn alias_taken(alias: &str) -> Problem {
    let detail = format!("`{alias}` is taken; even a deleted link keeps its code. Choose another alias.");
    Problem::new(StatusCode::CONFLICT, "alias_taken", detail).about("customAlias")
}
