//! Domains and what each answers besides its links. The API and the command share this.

mod api;

pub use api::routes;
pub use hopline_store::DomainSettings as Settings;
use http::StatusCode;
use serde::Serialize;
use utoipa::ToSchema;

use crate::http::Problem;
use crate::links::{Links, Policy};
use crate::lookup::POLL;

/// How the default domain, whose stored host is empty, is addressed.
pub const DEFAULT: &str = "default";
pub const SETTINGS_BYTES: usize = 256 * 1024;

#[derive(Serialize, ToSchema)]
pub struct Domain {
    /// `default` for the default domain.
    pub host: String,
    #[serde(flatten)]
    pub settings: Settings,
}

impl Domain {
    fn new(host: &str, settings: &Settings) -> Self {
        Self { host: if host.is_empty() { DEFAULT } else { host }.into(), settings: settings.clone() }
    }
}

pub async fn list(links: &Links) -> Result<Vec<Domain>, Problem> {
    Ok(links.store.domains().await?.iter().map(|(host, settings)| Domain::new(host, settings)).collect())
}

/// Adds the domain, or replaces its settings.
pub async fn set(links: &Links, name: &str, settings: Settings) -> Result<Domain, Problem> {
    let policy = links.policy();
    let host = host_named(name, &policy)?;
    let check = |url: String, field| match policy.destination(&url, field)? {
        to if to.host.contains('{') => {
            Err(Problem::invalid("invalid_url", field, "{code} cannot stand in the host."))
        }
        to if to.host == host && !host.is_empty() => {
            Err(Problem::invalid("own_domain", field, "That would redirect the domain to itself."))
        }
        to => Ok(to.url),
    };
    let stored = Settings {
        root_url: settings.root_url.map(|url| check(url, "rootUrl")).transpose()?,
        not_found_url: settings.not_found_url.map(|url| check(url, "notFoundUrl")).transpose()?,
        ..settings
    };
    // A domain's redirect cannot wait for review, so what would hold a link refuses it.
    if let Some(reason) =
        links.screen.review(&Vec::from_iter(stored.root_url.iter().chain(&stored.not_found_url))).await?
    {
        return Err(Problem::new(StatusCode::BAD_REQUEST, "blocked_destination", format!("{reason}.")));
    }
    links.store.put_domain(&host, &stored).await?;
    links.cache.reload_rules().await?;
    // Until every server has heard of a new domain, its addresses there still mean the default one's links.
    if policy.domains.domain_of(&host) != host {
        tokio::time::sleep(2 * POLL).await;
    }
    Ok(Domain::new(&host, &stored))
}

pub async fn remove(links: &Links, name: &str) -> Result<(), Problem> {
    let (host, domains) = (host_named(name, &links.policy())?, links.store.domains().await?);
    if domains.domain_of(&host).is_empty() {
        return Err(Problem::new(
            StatusCode::NOT_FOUND,
            "not_found",
            format!("`{name}` is not a domain that was added."),
        ));
    }
    if !links.store.domain_has_links(&host).await? {
        links.store.remove_domain(&host).await?;
        links.cache.reload_rules().await?;
        // Links and domains lie on different shards, so a mint may have slipped in meanwhile.
        tokio::time::sleep(2 * POLL).await;
        if !links.store.domain_has_links(&host).await? {
            return Ok(());
        }
        links.store.put_domain(&host, domains.settings(&host)).await?;
    }
    let detail =
        format!("{host} has links, so it stays: without it, their addresses would lead to other links.");
    Err(Problem::new(StatusCode::CONFLICT, "domain_in_use", detail))
}

/// The host as it is stored. The public URL's own host is the default domain, and never a second one.
pub fn host_named(name: &str, policy: &Policy) -> Result<String, Problem> {
    let is_plain =
        |host: &str| host.bytes().all(|byte| byte.is_ascii_alphanumeric() || matches!(byte, b'.' | b'-'));
    match url::Host::parse(name.trim().trim_end_matches('.')) {
        Ok(url::Host::Domain(host)) if !policy.domains.domain_of(&host).is_empty() => Ok(host),
        Ok(host) if name == DEFAULT || policy.is_public_host(&host.to_string()) => Ok(String::new()),
        Ok(url::Host::Domain(host)) if host.contains('.') && host.len() <= 253 && is_plain(&host) => Ok(host),
        _ => Err(Problem::invalid(
            "invalid_domain",
            "host",
            "Give a host name such as go.example.com, with no scheme or port.",
        )),
    }
}
