//! Reading, editing and deleting one link.

use futures_util::{StreamExt, stream};
use hopline_resolve::{LinkKey, Route, route};
use hopline_store::{Link, Stage, State};
use http::StatusCode;

use super::input::domain_named;
use super::patch::{LinkPatch, Switch};
use super::{Links, with_scheme};
use crate::http::Problem;
use crate::keys::Caller;

/// Enough to share commits, and few enough that a mint does not wait long behind them.
pub const CHANGES_AT_ONCE: usize = 32;

impl Links {
    pub fn key(&self, code: String, domain: Option<&str>) -> Result<LinkKey, Problem> {
        Ok(LinkKey::new(code, domain_named(domain.unwrap_or_default(), &self.policy())?))
    }

    pub async fn find(&self, caller: &Caller, code: String, domain: Option<&str>) -> Result<Link, Problem> {
        self.read(caller, &self.key(code, domain)?).await
    }

    pub async fn read(&self, caller: &Caller, key: &LinkKey) -> Result<Link, Problem> {
        self.store.link(key).await?.filter(|link| caller.sees(&link.owner)).ok_or_else(not_found)
    }

    /// From a short URL as people copy it, or a bare code. A host that is no added domain is the default one.
    pub fn key_of_short_url(&self, text: &str) -> Result<LinkKey, Problem> {
        let text = text.trim();
        let url = url::Url::parse(&with_scheme(text)).ok().filter(|_| text.contains('/'));
        let (host, path) =
            url.as_ref().map_or(("", text), |url| (url.host_str().unwrap_or_default(), url.path()));
        match route(path) {
            Route::Code(code) => Ok(LinkKey::new(code, self.cache.domain_of(host))),
            Route::Origin | Route::NoCode => Err(not_found()),
        }
    }

    /// For what an admin does to one link. A destination pasted by mistake must not pass for a short URL.
    pub async fn named(&self, admin: &Caller, code: String, domain: Option<&str>) -> Result<Link, Problem> {
        let url =
            url::Url::parse(&with_scheme(&code)).ok().filter(|_| domain.is_none() && code.contains('/'));
        match url {
            Some(url) => self.find(admin, self.key_of_short_url(&code)?.code, url.host_str()).await,
            None => self.find(admin, code, domain).await,
        }
    }

    pub async fn edit(&self, caller: &Caller, key: &LinkKey, patch: LinkPatch) -> Result<Link, Problem> {
        let (switch, patch, policy) = (patch.status, patch.hashed().await?, self.policy());
        // On a copy first, since screening is too slow to do inside the transaction.
        let mut preview = self.read(caller, key).await?;
        let former: Vec<_> = preview.content.urls().cloned().collect();
        check_editable(&preview)?;
        policy.check_owner(&caller.owner)?;
        patch.clone().apply(&mut preview.content, &policy)?;
        let added: Vec<_> = preview.content.urls().filter(|url| !former.contains(url)).collect();
        let hold = self.screen.review(&added).await?;
        let edit = |link: &mut Link| {
            check_editable(link)?;
            match switch {
                Some(Switch::Active) => link.choose(State::Active),
                Some(Switch::Paused) => link.choose(State::Paused),
                None => {}
            }
            if let Some(reason) = &hold {
                link.restrain(State::Held, reason);
            }
            patch.apply(&mut link.content, &policy)
        };
        self.change(caller, key, edit).await
    }

    pub async fn delete(&self, caller: &Caller, key: &LinkKey) -> Result<(), Problem> {
        let delete = |link: &mut Link| {
            link.choose(State::Deleted);
            Ok(())
        };
        self.change(caller, key, delete).await.map(drop)
    }

    /// For the operator: no owner is checked. Gives how many links' states it changed.
    pub async fn change_each(
        &self,
        keys: Vec<LinkKey>,
        actor: &str,
        edit: impl Fn(&mut Link) + Sync,
    ) -> Result<u64, Problem> {
        let operator = Caller { name: actor.into(), ..Caller::command_line("") };
        let mut links = self.store.links(&keys).await?.into_values().collect::<Vec<_>>();
        links.retain(|link| {
            let mut edited = link.clone();
            edit(&mut edited);
            edited != *link
        });
        let change = async |link: Link| {
            let edit = |link: &mut Link| {
                edit(link);
                Ok(())
            };
            self.change(&operator, &link.key, edit)
                .await
                .map(|changed| u64::from(changed.state != link.state))
        };
        let mut changes = stream::iter(links).map(change).buffer_unordered(CHANGES_AT_ONCE).boxed();
        let mut count = 0;
        while let Some(changed) = changes.next().await {
            count += changed?;
        }
        Ok(count)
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
        self.cache.written(&link).await;
        Ok(link)
    }
}

fn check_editable(link: &Link) -> Result<(), Problem> {
    match link.state {
        State::Deleted => {
            Err(Problem::new(StatusCode::GONE, "link_deleted", "A deleted link cannot be edited."))
        }
        State::Blocked => {
            let detail = "This link was taken down. Only an admin can release it.";
            Err(Problem::new(StatusCode::GONE, "link_blocked", detail))
        }
        _ if link.stage >= Stage::Purged => Err(Problem::new(
            StatusCode::GONE,
            "link_purged",
            "This link ended long ago, and its destination is purged.",
        )),
        State::Active | State::Paused | State::Held => Ok(()),
    }
}

/// Another owner's link gets the same answer, so that a key cannot learn what exists.
fn not_found() -> Problem {
    let detail = "You have no link with this code. Codes are case-sensitive.";
    Problem::new(StatusCode::NOT_FOUND, "not_found", detail)
}
