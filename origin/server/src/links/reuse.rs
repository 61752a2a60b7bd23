//! `reuse`: finding the owner's equal link, and making only one when several requests want it at once.
//!
//! No constraint can span shards, so racing requests agree on one code and link id through a claim. All
//! insert that same link, and the primary key lets one of them in.

use hopline_store::{Claim, Content, Link, Slot, Status, now};
use sha2::{Digest, Sha256};
use uuid::Uuid;

use super::Links;
use super::input::{Draft, Naming};
use crate::codes;
use crate::http::Problem;

impl Links {
    pub(super) async fn twin(&self, owner: &str, draft: &Draft) -> Result<Option<Link>, Problem> {
        let twins = self.store.twins(owner, &draft.domain, &draft.content).await?;
        Ok(twins.into_iter().find(|link| {
            matches!(link.status(now()), Status::Active | Status::Scheduled) && draft.is_met_by(link)
        }))
    }

    /// The slot that every request for this link is to use: an earlier one's, or else `own`.
    pub(super) async fn agreed_slot(&self, owner: &str, draft: &Draft, own: Slot) -> Result<Slot, Problem> {
        let wish = format!("{:?} {:?} {:?}", draft.naming, draft.domain, draft.as_asked());
        let body_hash = Sha256::digest(wish).to_vec();
        // No client's key has a line break.
        let idempotency_key = body_hash.iter().fold("\n".to_owned(), |key, byte| format!("{key}{byte:02x}"));
        let (plan, holder) = (vec![Some(own.clone())], Uuid::new_v4());
        let claim = Claim {
            owner: owner.into(),
            idempotency_key,
            body_hash,
            plan,
            holder,
            leased_until: 0,
            response: None,
            created_at: now(),
        };
        loop {
            let Some(earlier) = self.store.claim(owner, &claim.idempotency_key).await? else {
                if self.store.insert_claim(&claim).await? {
                    return Ok(own);
                }
                continue;
            };
            if let Some(slot) = earlier.plan.iter().flatten().next() {
                let holder = self.store.holder_of(&slot.key()).await?;
                let serves = |link: Link| {
                    link.id == slot.id
                        && link.updated_at == link.created_at
                        && link.content.expires_at.is_none_or(|end| now() < end)
                };
                if holder.is_none_or(serves) {
                    return Ok(slot.clone());
                }
            }
            if self.store.replace_claim(&earlier, &claim).await? {
                return Ok(own);
            }
        }
    }
}

impl Draft {
    fn as_asked(&self) -> Content {
        Content {
            expires_at: self.content.expires_at.filter(|_| !self.has_default_lifetime),
            ..self.content.clone()
        }
    }

    fn is_met_by(&self, link: &Link) -> bool {
        let code = &link.key.code;
        let is_private =
            code.len() == codes::UNGUESSABLE_CHARS && code.bytes().all(|byte| byte.is_ascii_alphanumeric());
        let is_named_so = match &self.naming {
            Naming::Generated => !is_private,
            Naming::Private => is_private,
            Naming::Alias(alias) => alias == code,
        };
        let expires_at = link.content.expires_at.filter(|_| !self.has_default_lifetime);
        is_named_so && Content { expires_at, ..link.content.clone() } == self.as_asked()
    }
}
