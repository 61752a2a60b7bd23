//! Domains and what each answers besides its links. The API and the command share this.

mod api;

pub use api::routes;
use hopline_store::DomainSettings;
use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use utoipa::ToSchema;

use crate::http::Problem;
use crate::links::{Links, Policy};
use crate::redirect::POLL;

/// How the default domain, whose stored host is empty, is addressed.
pub const DEFAULT: &str = "default";
pub const SETTINGS_BYTES: usize = 256 * 1024;

#[derive(Default, Serialize, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
#[schema(as = DomainSettings)]
pub struct Settings {
    /// Where a visit to `/` goes.
    pub root_url: Option<String>,
    /// Where a visit to an unknown code goes. `{code}` in it stands for that code.
    pub not_found_url: Option<String>,
    pub robots_txt: Option<String>,
    /// Served at `/.well-known/apple-app-site-association`.
    pub apple_app_site_association: Option<Value>,
    /// Served at `/.well-known/assetlinks.json`.
    pub asset_links: Option<Value>,
    /// Send an unknown code on to the one link that has it in another letter case.
    pub ignore_case: bool,
}

#[derive(Serialize, ToSchema)]
pub struct Domain {
    /// `default` for the default domain.
    pub host: String,
    #[serde(flatten)]
    pub settings: Settings,
}

impl Domain {
    fn new(host: &str, stored: &DomainSettings) -> Self {
        let DomainSettings {
            root_url,
            not_found_url,
            robots_txt,
            apple_app_site_association,
            asset_links,
            ignore_case,
        } = stored.clone();
        let settings = Settings {
            root_url,
            not_found_url,
            robots_txt,
            apple_app_site_association,
            asset_links,
            ignore_case,
        };
        Self { host: if host.is_empty() { DEFAULT } else { host }.into(), settings }
    }
}

pub async fn list(links: &Links) -> Result<Vec<Domain>, Problem> {
    Ok(links.store.domains().await?.iter().map(|(host, settings)| Domain::new(host, settings)).collect())
}

/// Adds the domain, or replaces its settings.
pub async fn set(links: &Links, name: &str, settings: Settings) -> Result<Domain, Problem> {
    let policy = links.policy();
    let host = host_named(name, &policy)?;
    let Settings {
        root_url,
        not_found_url,
        robots_txt,
        apple_app_site_association,
        asset_links,
        ignore_case,
    } = settings;
    let check = |url: String, field| match policy.destination(&url, field)? {
        to if to.host.contains('{') => {
            Err(Problem::invalid("invalid_url", field, "{code} cannot stand in the host."))
        }
        to if to.host == host && !host.is_empty() => {
            Err(Problem::invalid("own_domain", field, "That would redirect the domain to itself."))
        }
        to => Ok(to.url),
    };
    let root_url = root_url.map(|url| check(url, "rootUrl")).transpose()?;
    let not_found_url = not_found_url.map(|url| check(url, "notFoundUrl")).transpose()?;
    let stored = DomainSettings {
        root_url,
        not_found_url,
        robots_txt,
        apple_app_site_association,
        asset_links,
        ignore_case,
    };
    links.store.put_domain(&host, &stored).await?;
    links.cache.reload_domains().await?;
    // Until every server has heard of a new domain, its addresses there still mean the default one's links.
    if policy.domains.domain_of(&host) != host {
        tokio::time::sleep(2 * POLL).await;
    }
    Ok(Domain::new(&host, &stored))
}

pub async fn remove(links: &Links, name: &str) -> Result<(), Problem> {
    let host = host_named(name, &links.policy())?;
    if host.is_empty() || links.store.domains().await?.domain_of(&host).is_empty() {
        return Err(Problem::new(
            StatusCode::NOT_FOUND,
            "not_found",
            format!("`{name}` is not a domain that was added."),
        ));
    }
    if !links.store.remove_unused_domain(&host).await? {
        let detail =
            format!("{host} has links, so it stays: without it, their addresses would lead to other links.");
        return Err(Problem::new(StatusCode::CONFLICT, "domain_in_use", detail));
    }
    Ok(links.cache.reload_domains().await?)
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
