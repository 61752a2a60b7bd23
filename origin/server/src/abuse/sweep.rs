//! Takes down the existing links that the block lists have come to cover.

use hopline_resolve::LinkKey;
use hopline_store::{Link, State};
use serde::{Deserialize, Serialize};
use tokio::time::Instant;
use url::Url;

use super::lists::{Listing, Lists};
use crate::http::Problem;
use crate::links::Links;

const DOCUMENT: &str = "abuse/sweep";
pub(super) const LISTED: &str = " is on a block list";
const ACTOR: &str = "block list";

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Progress {
    /// The fingerprint of the lists that the last whole pass began with.
    swept: u64,
    /// A pass under way: its fingerprint and where it is. It goes on with any newer lists, so that a
    /// feed which changes often cannot keep it from the last links.
    pass: Option<(u64, LinkKey)>,
}

pub async fn sweep_is_due(links: &Links) -> Result<bool, Problem> {
    let fingerprint = links.screen.lists().fingerprint;
    Ok(fingerprint != 0
        && links.store.document::<Progress>(DOCUMENT).await? != Progress { swept: fingerprint, pass: None })
}

/// Gives how many links it took down.
pub async fn sweep(links: &Links) -> Result<u64, Problem> {
    let Progress { pass, .. } = links.store.document(DOCUMENT).await?;
    let fingerprint = links.screen.lists().fingerprint;
    let (fingerprint, mut after) = pass.map_or((fingerprint, None), |(begun, key)| (begun, Some(key)));
    let (mut count, mut saved_at) = (0, Instant::now());
    loop {
        let (started, lists) = (Instant::now(), links.screen.lists());
        let page = links.store.links_from(after.as_ref()).await?;
        let Some(last) = page.last() else { break };
        after = Some(last.key.clone());
        let listed = page.into_iter().filter(|link| !listings(link, &lists).is_empty());
        let block = |link: &mut Link| {
            listings(link, &lists).iter().for_each(|reason| link.restrain(State::Blocked, reason))
        };
        count += links.change_each(listed.map(|link| link.key).collect(), ACTOR, block).await?;
        if saved_at.elapsed().as_secs() >= 5 {
            let pass = after.clone().map(|key| (fingerprint, key));
            links.store.update_document(DOCUMENT, |progress: &mut Progress| progress.pass = pass).await?;
            saved_at = Instant::now();
        }
        // Half the time is left to requests.
        tokio::time::sleep(started.elapsed()).await;
    }
    links
        .store
        .update_document(DOCUMENT, |progress| *progress = Progress { swept: fingerprint, pass: None })
        .await?;
    if count > 0 {
        tracing::warn!("took down {count} links whose destinations are on a block list");
    }
    Ok(count)
}

pub(super) async fn order_sweep(links: &Links) -> Result<(), Problem> {
    Ok(links.store.update_document(DOCUMENT, |progress| *progress = Progress::default()).await?)
}

/// The reasons to block a link, but for those that an admin has released it from.
pub(super) fn listings(link: &Link, lists: &Lists) -> Vec<String> {
    let reasons = link.content.urls().filter_map(|url| match lists.listing(&Url::parse(url).ok()?) {
        Listing::Blocked(entry) => Some(format!("{entry:.200}{LISTED}")),
        Listing::Allowed | Listing::Unlisted => None,
    });
    reasons.filter(|reason| !link.is_pardoned_for(reason)).collect()
}
