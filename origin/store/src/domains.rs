use std::collections::BTreeMap;

use hopline_resolve::hostname;
use serde::{Deserialize, Serialize};

use crate::sql::OnConflict;
use crate::{Result, Store, columns, sql};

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
        let mut domains = Domains::default();
        domains.0.extend(
            sql!("SELECT host, settings FROM domains")
                .all(self, |row| Ok((row.get(0)?, row.json(1)?)))
                .await?,
        );
        Ok(domains)
    }

    pub async fn put_domain(&self, host: &str, settings: &DomainSettings) -> Result<()> {
        let insert = sql::insert("domains", [columns! { host: host, settings: sql::json(settings) }]);
        self.run(insert.on_conflict(OnConflict::Overwrite(&["settings"]))).await.map(drop)
    }

    /// Deleted ones included.
    pub async fn domain_has_links(&self, host: &str) -> Result<bool> {
        Ok(sql!("SELECT 1 FROM links WHERE domain = ? LIMIT 1", host).number(self).await? > 0)
    }

    pub async fn remove_domain(&self, host: &str) -> Result<()> {
        self.run(sql!("DELETE FROM domains WHERE host = ?", host)).await.map(drop)
    }
}
