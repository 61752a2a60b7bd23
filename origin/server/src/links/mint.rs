//! Minting: choose each item's code and link id, then insert. The primary key settles every conflict.

use futures_util::future::join_all;
use hopline_resolve::LinkKey;
use hopline_store::{Insertion, Link, Slot, State};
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
        let items = join_all(drafts.into_iter().map(|draft| self.screened(draft))).await;
        Ok(Batch { caller: caller.clone(), plan: vec![None; items.len()], items })
    }

    async fn screened(&self, draft: Result<Draft, Problem>) -> Item {
        let screened = async {
            let draft = draft?;
            Ok(Draft { hold: self.screen.review(&Vec::from_iter(draft.content.urls())).await?, ..draft })
        };
        screened.await.map_or_else(|refusal| Item::Done(Err(refusal)), Item::Waiting)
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
                *slot = Some(Slot { code, domain: draft.domain.clone(), id: Uuid::now_v7() });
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
        let (mut places, mut namings, mut links) = (Vec::new(), Vec::new(), Vec::new());
        for (index, planned) in batch.items.iter().zip(&batch.plan).enumerate() {
            if let (Item::Waiting(draft), Some(slot)) = planned {
                let mut link =
                    Link::new(key_of(slot), slot.id, batch.caller.owner.clone(), draft.content.clone(), now);
                if let Some(reason) = &draft.hold {
                    link.restrain(State::Held, reason);
                }
                places.push((index, matches!(draft.naming, Naming::Alias(_))));
                namings.push(&draft.naming);
                links.push((Link { created_by: batch.caller.name.clone(), ..link }, draft.reuse));
            }
        }
        let insertions =
            self.store.insert_links(&links, |index, twin| namings[index].fits(&twin.key.code)).await?;
        for (((index, is_alias), (link, _)), insertion) in places.into_iter().zip(links).zip(insertions) {
            let (id, key) = (link.id, link.key.clone());
            let own = match insertion {
                Insertion::Inserted => Some(link),
                Insertion::Reused(twin) => Some(*twin),
                // A stalled earlier attempt at this same request may have just put the link in.
                Insertion::CodeTaken => self.store.link(&key).await?.filter(|other| other.id == id),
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

impl Naming {
    /// Whether a link with this code can stand in for one named this way.
    fn fits(&self, code: &str) -> bool {
        let is_private =
            code.len() == codes::UNGUESSABLE_CHARS && code.bytes().all(|byte| byte.is_ascii_alphanumeric());
        match self {
            Self::Generated => !is_private,
            Self::Private => is_private,
            Self::Alias(alias) => alias == code,
        }
    }
}

fn key_of(slot: &Slot) -> LinkKey {
    LinkKey::new(&slot.code, &slot.domain)
}

fn alias_taken(alias: &str) -> Problem {
    let detail = format!("`{alias}` is taken; even a deleted link keeps its code. Choose another alias.");
    Problem::new(StatusCode::CONFLICT, "alias_taken", detail).about("customAlias")
}
