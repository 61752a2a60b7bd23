//! Destinations and owners that have been taken down, and get no new links.

use std::collections::BTreeMap;

use hopline_resolve::Millis;
use serde::{Deserialize, Serialize};

use crate::{Result, Store};

const DOCUMENT: &str = "abuse/bans";

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum BanKind {
    /// A domain, with its subdomains.
    Destination,
    Owner,
}

impl BanKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Destination => "destination",
            Self::Owner => "owner",
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Ban {
    pub kind: BanKind,
    pub name: String,
    pub reason: String,
    pub created_at: Millis,
}

/// One document, since every server reads all of them. Long lists belong in block list files.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bans(BTreeMap<BanKind, BTreeMap<String, Ban>>);

impl Bans {
    pub fn on_owner(&self, owner: &str) -> Option<&Ban> {
        self.0.get(&BanKind::Owner)?.get(owner)
    }

    pub fn on_host(&self, host: &str) -> Option<&Ban> {
        let bans = self.0.get(&BanKind::Destination)?;
        domains_of(host).find_map(|domain| bans.get(domain))
    }

    pub fn into_list(self) -> impl Iterator<Item = Ban> {
        self.0.into_values().flat_map(BTreeMap::into_values)
    }
}

/// The host, and each domain that it lies in.
pub fn domains_of(host: &str) -> impl Iterator<Item = &str> {
    std::iter::successors(Some(host.trim_end_matches('.')), |host| Some(host.split_once('.')?.1))
}

impl Store {
    pub async fn bans(&self) -> Result<Bans> {
        self.document(DOCUMENT).await
    }

    pub async fn put_ban(&self, ban: &Ban) -> Result<()> {
        let put = |bans: &mut Bans| bans.0.entry(ban.kind).or_default().insert(ban.name.clone(), ban.clone());
        self.update_document(DOCUMENT, put).await.map(drop)
    }

    pub async fn remove_ban(&self, kind: BanKind, name: &str) -> Result<()> {
        self.update_document(DOCUMENT, |bans: &mut Bans| bans.0.get_mut(&kind)?.remove(name)).await.map(drop)
    }
}
