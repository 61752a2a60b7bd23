use std::collections::HashSet;

use hopline_resolve::hostname;

use crate::{Result, Store};

/// The hosts that have codes of their own.
#[derive(Clone, Debug, Default)]
pub struct Domains(HashSet<String>);

impl Domains {
    /// The domain that a `Host` value stands for: itself if configured, else the default one.
    pub fn domain_of(&self, authority: &str) -> &str {
        if self.0.is_empty() {
            return "";
        }
        self.0.get(&*hostname(authority)).map_or("", String::as_str)
    }
}

impl FromIterator<String> for Domains {
    fn from_iter<I: IntoIterator<Item = String>>(hosts: I) -> Self {
        Self(hosts.into_iter().collect())
    }
}

impl Store {
    pub async fn domains(&self) -> Result<Domains> {
        let hosts: Vec<String> =
            sqlx::query_scalar("SELECT host FROM domains").fetch_all(&self.readers).await?;
        Ok(hosts.into_iter().collect())
    }
}
