//! Reading, editing and deleting one link.

use hopline_resolve::LinkKey;
use hopline_store::{Change, Link, State};
use http::StatusCode;

use super::Links;
use super::input::{LinkPatch, Switch, domain_named};
use crate::http::Problem;
use crate::keys::Caller;

impl Links {
    pub fn key(&self, code: String, domain: Option<&str>) -> Result<LinkKey, Problem> {
        Ok(LinkKey::new(code, domain_named(domain.unwrap_or_default(), &self.policy())?))
    }

    pub async fn read(&self, caller: &Caller, key: &LinkKey) -> Result<Link, Problem> {
        self.store.link(key).await?.filter(|link| caller.sees(&link.owner)).ok_or_else(not_found)
    }

    pub async fn edit(&self, caller: &Caller, key: &LinkKey, patch: LinkPatch) -> Result<Link, Problem> {
        let (switch, patch, policy) = (patch.status, patch.hashed().await?, self.policy());
        let edit = |link: &mut Link| {
            link.state = match (link.state, switch) {
                (State::Deleted, _) => {
                    return Err(Problem::new(
                        StatusCode::GONE,
                        "link_deleted",
                        "A deleted link cannot be edited.",
                    ));
                }
                (_, Some(Switch::Active)) => State::Active,
                (_, Some(Switch::Paused)) => State::Paused,
                (state, None) => state,
            };
            patch.apply(&mut link.content, &policy)
        };
        self.change(caller, key, edit).await
    }

    pub async fn delete(&self, caller: &Caller, key: &LinkKey) -> Result<(), Problem> {
        let delete = |link: &mut Link| {
            link.state = State::Deleted;
            Ok(())
        };
        self.change(caller, key, delete).await.map(drop)
    }

    async fn change(
        &self,
        caller: &Caller,
        key: &LinkKey,
        edit: impl FnOnce(&mut Link) -> Result<(), Problem>,
    ) -> Result<Link, Problem> {
        let if_visible = |link: &mut Link| {
            let before = Some(link.clone()).filter(|link| caller.sees(&link.owner)).ok_or_else(not_found)?;
            edit(link).map(|()| self.differences(before, link.clone()))
        };
        let link = self.store.change_link(key, &caller.name, if_visible).await?.ok_or_else(not_found)?;
        self.cache.forget_older(&Change { key: key.clone(), version: link.version });
        Ok(link)
    }
}

/// Another owner's link gets the same answer, so that a key cannot learn what exists.
fn not_found() -> Problem {
    let detail = "You have no link with this code. Codes are case-sensitive.";
    Problem::new(StatusCode::NOT_FOUND, "not_found", detail)
}
