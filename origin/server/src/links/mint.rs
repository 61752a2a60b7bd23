//! Minting: choose each item's code and link id, then insert. The primary key settles every conflict.

use futures_util::future::{join_all, try_join_all};
use hopline_store::{Link, Slot, State};
use http::StatusCode;
use uuid::Uuid;

use super::Links;
use super::idempotency::Held;
use super::input::{Draft, Naming, NewLink};
use crate::codes;
use crate::http::Problem;
use crate::keys::Caller;
use crate::limits::Limit;

pub type Outcome = Result<Link, Problem>;

/// The items of one request on their way into the store.
pub(super) struct Batch {
    caller: Caller,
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
        caller: &Caller,
        items: Vec<Result<NewLink, Problem>>,
    ) -> Result<Vec<Outcome>, Problem> {
        self.finish(self.batch(caller, items).await?, None).await
    }

    /// Counts links that come in by another way than minting against their owner's quota.
    pub async fn charge(&self, owner: &str, links: usize) -> Result<(), Problem> {
        self.limits.take(Limit::Links, owner, links).await
    }

    pub(super) async fn batch(
        &self,
        caller: &Caller,
        given: Vec<Result<NewLink, Problem>>,
    ) -> Result<Batch, Problem> {
        // Another process may have added the domain a moment ago.
        if given.iter().flatten().any(|link| link.domain.is_some()) {
            self.cache.reload_rules().await?;
        }
        let (policy, now) = (self.policy(), hopline_store::now());
        policy.check_owner(&caller.owner)?;
        let mut drafts = Vec::with_capacity(given.len());
        for link in given {
            drafts.push(async { link?.validate(&policy, now).await }.await);
        }
        let aliases =
            drafts.iter().flatten().filter(|draft| matches!(draft.naming, Naming::Alias(_))).count();
        self.limits.take(Limit::Aliases, &caller.name, aliases).await?;
        self.limits.take(Limit::Links, &caller.owner, drafts.iter().flatten().count()).await?;
        let items = try_join_all(drafts.into_iter().map(|draft| self.item(&caller.owner, draft))).await?;
        Ok(Batch { caller: caller.clone(), plan: vec![None; items.len()], items })
    }

    /// Does the slow checks, and looks for a link to reuse.
    async fn item(&self, owner: &str, draft: Result<Draft, Problem>) -> Result<Item, Problem> {
        let draft = match draft {
            Ok(draft) => draft,
            Err(refusal) => return Ok(Item::Done(Err(refusal))),
        };
        if draft.reuse
            && let Some(twin) = self.twin(owner, &draft).await?
        {
            return Ok(Item::Done(Ok(twin)));
        }
        let reviewed = self.screen.review(&Vec::from_iter(draft.content.urls())).await;
        Ok(reviewed
            .map_or_else(|refusal| Item::Done(Err(refusal)), |hold| Item::Waiting(Draft { hold, ..draft })))
    }

    /// Gives a slot to each waiting item that lacks one.
    pub(super) async fn plan(&self, batch: &mut Batch) -> Result<(), Problem> {
        for (item, slot) in batch.items.iter().zip(&mut batch.plan) {
            if let (Item::Waiting(draft), None) = (item, &slot) {
                let code = match &draft.naming {
                    Naming::Generated => self.codes.next(&draft.domain).await?,
                    Naming::Private => codes::unguessable(),
                    Naming::Alias(alias) => alias.clone(),
                };
                let own = Slot { code, domain: draft.domain.clone(), id: Uuid::now_v7() };
                *slot = Some(if draft.reuse {
                    self.agreed_slot(&batch.caller.owner, draft, own).await?
                } else {
                    own
                });
            }
        }
        Ok(())
    }

    /// Adopts an earlier attempt's plan, and the links that it got in even if they would now be refused.
    pub(super) async fn resume(&self, batch: &mut Batch, plan: &[Option<Slot>]) -> Result<(), Problem> {
        batch.plan = plan.to_vec();
        let keys: Vec<_> = plan.iter().flatten().map(Slot::key).collect();
        let existing = self.store.links(&keys).await?;
        for (item, slot) in batch.items.iter_mut().zip(plan) {
            let own =
                slot.as_ref().and_then(|slot| existing.get(&slot.key()).filter(|link| link.id == slot.id));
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
                let mut link =
                    Link::new(slot.key(), slot.id, batch.caller.owner.clone(), draft.content.clone(), now);
                link.created_by.clone_from(&batch.caller.name);
                if let Some(reason) = &draft.hold {
                    link.restrain(State::Held, reason);
                }
                places.push((index, slot.id, matches!(draft.naming, Naming::Alias(_))));
                links.push(link);
            }
        }
        let holders = self.store.insert_links(links).await?;
        let is_new = |(holder, (_, id, _)): &(&Link, &(usize, Uuid, bool))| {
            holder.id == *id && holder.created_at == now
        };
        join_all(
            holders
                .iter()
                .zip(&places)
                .filter(is_new)
                .map(|(link, _)| self.cache.written(link))
                .collect::<Vec<_>>(),
        )
        .await;
        for ((index, id, is_alias), holder) in places.into_iter().zip(holders) {
            // It is ours too if another attempt at this same link has just put it in.
            match holder.id == id {
                true => batch.items[index] = Item::Done(Ok(holder)),
                false if is_alias => batch.items[index] = Item::Done(Err(alias_taken(&holder.key.code))),
                false => batch.plan[index] = None,
            }
        }
        Ok(())
    }
}

fn alias_taken(alias: &str) -> Problem {
    let detail = format!("`{alias}` is taken; even a deleted link keeps its code. Choose another alias.");
    Problem::new(StatusCode::CONFLICT, "alias_taken", detail).about("customAlias")
}
