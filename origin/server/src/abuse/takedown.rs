//! Taking links down and releasing them. The API, the dashboard and the command share this.

use hopline_resolve::LinkKey;
use hopline_store::{Ban, BanKind, Link, State, Walk};
use serde::Deserialize;
use utoipa::ToSchema;

use super::sweep::LISTED;
use crate::http::Problem;
use crate::keys::Caller;
use crate::links::{Links, one_line, with_scheme};
use crate::lookup::POLL;

pub const LONGEST_REASON: usize = 256;

/// Exactly one of `code`, `destination` and `owner`.
#[derive(Default, Deserialize, ToSchema, clap::Args)]
#[serde(deny_unknown_fields)]
pub struct Target {
    /// One link, by its code or its short URL
    #[arg(long)]
    pub code: Option<String>,
    /// That link's domain
    #[arg(long, value_name = "HOST")]
    pub domain: Option<String>,
    /// Every link with a destination on this domain or below it
    #[arg(long, value_name = "HOST")]
    pub destination: Option<String>,
    /// Every link of this owner
    #[arg(long)]
    pub owner: Option<String>,
    /// Why. The links' owners can read it
    #[arg(long)]
    pub reason: Option<String>,
}

enum Reach {
    Link(LinkKey),
    All(BanKind, String),
}

/// Gives how many links it blocked. A destination or an owner also stays banned, and repeating an
/// interrupted takedown finishes it.
pub async fn take_down(links: &Links, admin: &Caller, target: Target) -> Result<u64, Problem> {
    let given = one_line(target.reason.as_deref().unwrap_or_default(), LONGEST_REASON)
        .map_err(|cause| Problem::invalid("invalid_field", "reason", format!("A reason {cause}.")))?;
    match target.reach(links, admin).await? {
        Reach::Link(key) => {
            let reason = if given.is_empty() { "taken down" } else { &given };
            links.change_each(vec![key], &admin.name, |link| link.restrain(State::Blocked, reason)).await
        }
        Reach::All(kind, name) => {
            let reason = format!("{}{}{given}", cause(kind, &name), if given.is_empty() { "" } else { " " });
            let ban = Ban { kind, name, reason: given, created_at: hopline_store::now() };
            links.store.put_ban(&ban).await?;
            links.cache.reload_rules().await?;
            let heard_everywhere = tokio::time::sleep(2 * POLL);
            let block = |link: &mut Link| link.restrain(State::Blocked, &reason);
            let count = change_all(links, admin, walk(links, kind, &ban.name), block).await?;
            // Other servers may have minted more before they heard of the ban.
            heard_everywhere.await;
            Ok(count + change_all(links, admin, walk(links, kind, &ban.name), block).await?)
        }
    }
}

/// Gives how many links it restored. For a destination or an owner, those are the ones that only its ban
/// blocked, or only a list entry that has since been removed.
pub async fn release(links: &Links, admin: &Caller, target: Target) -> Result<u64, Problem> {
    match target.reach(links, admin).await? {
        Reach::Link(key) => links.change_each(vec![key], &admin.name, Link::release).await,
        Reach::All(kind, name) => {
            links.store.remove_ban(kind, &name).await?;
            links.cache.reload_rules().await?;
            let (own_cause, lists) = (cause(kind, &name), links.screen.lists());
            let release = |link: &mut Link| {
                let listed = super::sweep::listings(link, &lists);
                let is_delisted = |reason: &str| {
                    kind == BanKind::Destination
                        && reason.ends_with(LISTED)
                        && !listed.iter().any(|still| still == reason)
                };
                link.unblock(|reason| reason.starts_with(&own_cause) || is_delisted(reason));
            };
            let count = change_all(links, admin, walk(links, kind, &name), release).await?;
            // A command may have been given other lists than the servers.
            super::sweep::order_sweep(links).await.map(|()| count)
        }
    }
}

/// What a ban's reasons start with, and are known by.
fn cause(kind: BanKind, name: &str) -> String {
    match kind {
        BanKind::Destination => format!("Links to {name} are taken down."),
        BanKind::Owner => format!("Links of {name} are taken down."),
    }
}

fn walk(links: &Links, kind: BanKind, name: &str) -> Walk {
    match kind {
        BanKind::Destination => links.store.links_to(name),
        BanKind::Owner => links.store.links_of(name),
    }
}

async fn change_all(
    links: &Links,
    admin: &Caller,
    mut walk: Walk,
    edit: impl Fn(&mut Link) + Sync,
) -> Result<u64, Problem> {
    let mut count = 0;
    while let Some(keys) = walk.next_page().await? {
        count += links.change_each(keys, &admin.name, &edit).await?;
    }
    Ok(count)
}

impl Target {
    async fn reach(self, links: &Links, admin: &Caller) -> Result<Reach, Problem> {
        match (self.code, self.domain, self.destination, self.owner) {
            (Some(code), domain, None, None) => {
                Ok(Reach::Link(links.named(admin, code, domain.as_deref()).await?.key))
            }
            (None, None, Some(text), None) => Ok(Reach::All(BanKind::Destination, domain_named(&text)?)),
            (None, None, None, Some(owner)) if (1..=128).contains(&owner.trim().len()) => {
                Ok(Reach::All(BanKind::Owner, owner.trim().into()))
            }
            _ => {
                let detail = "Give exactly one of code (with its domain, if need be), destination and owner.";
                Err(Problem::invalid("invalid_target", "code", detail))
            }
        }
    }
}

/// A page's address is refused: taken for its domain, it would block far more than was meant.
fn domain_named(text: &str) -> Result<String, Problem> {
    let url = url::Url::parse(&with_scheme(text.trim().trim_start_matches("*."))).ok();
    let url = url.filter(|url| url.path() == "/" && url.query().is_none());
    let host = url.as_ref().and_then(url::Url::host_str).map(|host| host.trim_end_matches('.'));
    host.filter(|host| host.contains(['.', ':']) && host.len() <= 253).map(Into::into).ok_or_else(|| {
        let detail = "Give a domain such as example.com, with no path. A block list can name single pages.";
        Problem::invalid("invalid_target", "destination", detail)
    })
}
