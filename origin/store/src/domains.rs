use std::collections::BTreeMap;

use hopline_resolve::hostname;
use serde::{Deserialize, Serialize};
use sqlx::types::Json;

use crate::{Result, Store};

/// What a domain answers besides its links.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, utoipa::ToSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct DomainSettings {
    /// Where a visit to `/` goes.
    pub root_url: Option<String>,
    /// Where a visit to an unknown code goes. `{code}` in it stands for that code.
    pub not_found_url: Option<String>,
    pub robots_txt: Option<String>,
    /// Served at `/.well-known/apple-app-site-association`.
    pub apple_app_site_association: Option<serde_json::Value>,
    /// Served at `/.well-known/assetlinks.json`.
    pub asset_links: Option<serde_json::Value>,
    /// Send an unknown code on to the one link that has it in another letter case.
    pub ignore_case: bool,
}

/// By host. The default domain is always among them, under the empty host.
#[derive(Clone, Debug)]
pub struct Domains(BTreeMap<String, DomainSettings>);

impl Default for Domains {
    fn default() -> Self {
        Self(BTreeMap::from([Default::default()]))
    }
}

impl Domains {
    /// The domain that a `Host` value stands for: itself if configured, else the default one.
    pub fn domain_of(&self, authority: &str) -> &str {
        if self.0.len() == 1 {
            return "";
        }
        self.0.get_key_value(&*hostname(authority)).map_or("", |(host, _)| host)
    }

    pub fn settings(&self, domain: &str) -> &DomainSettings {
        self.0.get(domain).unwrap_or_else(|| &self.0[""])
    }

    pub fn iter(&self) -> impl Iterator<Item = (&String, &DomainSettings)> {
        self.0.iter()
    }
}

impl Store {
    pub async fn domains(&self) -> Result<Domains> {
        let rows: Vec<(String, Json<DomainSettings>)> =
            sqlx::query_as("SELECT host, settings FROM domains").fetch_all(&self.readers).await?;
        let mut domains = Domains::default();
        domains.0.extend(rows.into_iter().map(|(host, settings)| (host, settings.0)));
        Ok(domains)
    }

    pub async fn put_domain(&self, host: &str, settings: &DomainSettings) -> Result<()> {
        let mut write = self.write().await?;
        let query = sqlx::query("REPLACE INTO domains (host, settings) VALUES (?, ?)");
        query.bind(host).bind(Json(settings)).execute(write.connection()).await?;
        write.commit().await
    }

    /// `false` if it has links, even deleted ones: their addresses would lead to the default domain's.
    pub async fn remove_unused_domain(&self, host: &str) -> Result<bool> {
        let mut write = self.write().await?;
        let query = sqlx::query(
            "DELETE FROM domains WHERE host = ? AND NOT EXISTS (SELECT 1 FROM links WHERE domain = ?)",
        );
        let removed = query.bind(host).bind(host).execute(write.connection()).await?.rows_affected() > 0;
        write.commit().await?;
        Ok(removed)
    }
}
