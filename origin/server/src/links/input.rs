//! What users send to make a link. Its fields are validated as a patch to an empty one.

use std::num::NonZeroU32;

use hopline_resolve::Millis;
use hopline_store::Content;
use serde::Deserialize;
use utoipa::ToSchema;

use super::Policy;
use super::patch::{Hashed, LinkPatch};
use super::rules::{RuleView, VariantView};
use crate::codes::alias;
use crate::http::Problem;
use crate::time::Time;

#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct NewLink {
    #[schema(example = "https://example.com/a/long/address")]
    pub long_url: String,
    /// The code to use in place of a generated one.
    pub custom_alias: Option<String>,
    /// Gives a code of 22 random characters.
    pub private: Option<bool>,
    pub expires_at: Option<Time>,
    pub title: Option<String>,
    pub tags: Option<Vec<String>>,
    /// A configured domain; by default, the default one.
    pub domain: Option<String>,
    /// Give the owner's existing link with the same destination and settings, if there is one.
    pub reuse: Option<bool>,
    /// 301, 302, 307 or 308.
    pub redirect_status: Option<u16>,
    /// Until then, visits get 404.
    pub starts_at: Option<Time>,
    /// Where visitors go once the link has expired.
    pub expired_url: Option<String>,
    /// Add the visit's query to the destination's.
    pub forward_query: Option<bool>,
    /// Add the visit's path after the code to the destination's.
    pub forward_path: Option<bool>,
    /// The first that matches gives the destination.
    pub rules: Option<Vec<RuleView>>,
    /// Shares out the visitors that no rule matches.
    pub split: Option<Vec<VariantView>>,
    pub password: Option<String>,
    /// How many people may follow the link.
    #[schema(value_type = Option<u32>, minimum = 1)]
    pub max_clicks: Option<NonZeroU32>,
}

/// A valid link that has no code yet.
pub struct Draft {
    pub naming: Naming,
    pub domain: String,
    pub reuse: bool,
    pub has_default_lifetime: bool,
    /// Why it must wait for review, if it must.
    pub hold: Option<String>,
    pub content: Content,
}

#[derive(Debug)]
pub enum Naming {
    Generated,
    Private,
    Alias(String),
}

impl NewLink {
    /// For a link that has lived elsewhere: it may have expired, and its password is a hash already.
    /// A tombstone has no destination to check.
    pub fn moved_in(
        self,
        password_hash: Option<String>,
        is_tombstone: bool,
        policy: &Policy,
    ) -> Result<Content, Problem> {
        let mut content = Content::default();
        Hashed::moved_in(self, password_hash, is_tombstone).apply(&mut content, policy).map(|()| content)
    }

    pub(super) async fn validate(mut self, policy: &Policy<'_>, now: Millis) -> Result<Draft, Problem> {
        let mut content = Content::default();
        let (custom_alias, domain) = (self.custom_alias.take(), self.domain.take());
        let Self { private, expires_at, reuse, .. } = self;
        LinkPatch::from(self).hashed().await?.apply(&mut content, policy)?;
        // An edit may end a link at once, but a new link that never works is a mistake.
        if let Some(expiry) = expires_at.filter(|expiry| expiry.0 <= now) {
            return Err(Problem::invalid("invalid_expiry", "expiresAt", format!("{expiry} is in the past.")));
        }
        let lifetime = policy.settings.default_lifetime_days.filter(|_| expires_at.is_none());
        let has_default_lifetime = lifetime.is_some();
        if let Some(days) = lifetime {
            content.expires_at = Some(
                content.routing.starts_at.unwrap_or(now).max(now) + Millis::from(days) * hopline_store::DAY,
            );
        }
        let naming = match (custom_alias, private.unwrap_or_default()) {
            (None, false) => Naming::Generated,
            (None, true) => Naming::Private,
            (Some(alias), false) => {
                alias::check(&alias, policy.settings.aliases)?;
                Naming::Alias(alias)
            }
            (Some(_), true) => {
                let detail = "A private link gets a random code. Leave out either customAlias or private.";
                return Err(Problem::invalid("invalid_alias", "customAlias", detail));
            }
        };
        let reuse =
            reuse.unwrap_or_default() && content.password_hash.is_none() && content.max_clicks.is_none();
        Ok(Draft {
            naming,
            domain: domain_named(&domain.unwrap_or_default(), policy)?,
            reuse,
            has_default_lifetime,
            hold: None,
            content,
        })
    }
}

/// A mistyped domain is refused: taken for the default one, it would make, edit or delete the wrong link.
pub(super) fn domain_named(name: &str, policy: &Policy) -> Result<String, Problem> {
    let host = url::Host::parse(&hopline_resolve::hostname(name.trim()))
        .map_or(name.into(), |host| host.to_string());
    match policy.domains.domain_of(&host) {
        "" if !matches!(name, "" | crate::domains::DEFAULT) && !policy.is_public_host(&host) => {
            let detail = format!("`{name}` is not a configured domain. `hopline domain set` adds one.");
            Err(Problem::invalid("unknown_domain", "domain", detail))
        }
        domain => Ok(domain.into()),
    }
}
