//! What users send to make or change a link, and the one validation of it.

use std::num::NonZeroU32;

use hopline_resolve::{Millis, Routing};
use hopline_store::Content;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use super::rules::{self, RuleView, VariantView};
use super::{Policy, password};
use crate::codes::alias;
use crate::http::Problem;
use crate::time::Time;

pub const LONGEST_TITLE: usize = 256;
pub const LONGEST_TAG: usize = 64;
pub const MOST_TAGS: usize = 32;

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

/// A JSON merge patch: a field that is left out stays, and null clears it.
#[derive(Clone, Debug, Default, Deserialize, ToSchema)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct LinkPatch {
    #[serde(deserialize_with = "given")]
    #[schema(nullable = false)]
    long_url: Option<String>,
    #[serde(deserialize_with = "given")]
    expires_at: Option<Option<Time>>,
    #[serde(deserialize_with = "given")]
    title: Option<Option<String>>,
    #[serde(deserialize_with = "given")]
    tags: Option<Option<Vec<String>>>,
    pub(super) status: Option<Switch>,
    #[serde(deserialize_with = "given")]
    redirect_status: Option<Option<u16>>,
    #[serde(deserialize_with = "given")]
    starts_at: Option<Option<Time>>,
    #[serde(deserialize_with = "given")]
    expired_url: Option<Option<String>>,
    #[serde(deserialize_with = "given")]
    forward_query: Option<Option<bool>>,
    #[serde(deserialize_with = "given")]
    forward_path: Option<Option<bool>>,
    #[serde(deserialize_with = "given")]
    rules: Option<Option<Vec<RuleView>>>,
    #[serde(deserialize_with = "given")]
    split: Option<Option<Vec<VariantView>>>,
    #[serde(deserialize_with = "given")]
    password: Option<Option<String>>,
    #[serde(deserialize_with = "given")]
    #[schema(value_type = Option<u32>, minimum = 1)]
    max_clicks: Option<Option<NonZeroU32>>,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Switch {
    Active,
    Paused,
}

/// A patch whose password, if it has one, is now a hash.
#[derive(Clone)]
pub(super) struct Hashed(LinkPatch);

/// Tells a null from a field that was left out.
fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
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
    fn into_patch(self) -> LinkPatch {
        LinkPatch {
            long_url: Some(self.long_url),
            status: None,
            expires_at: Some(self.expires_at),
            title: Some(self.title),
            tags: Some(self.tags),
            redirect_status: Some(self.redirect_status),
            starts_at: Some(self.starts_at),
            expired_url: Some(self.expired_url),
            forward_query: Some(self.forward_query),
            forward_path: Some(self.forward_path),
            rules: Some(self.rules),
            split: Some(self.split),
            password: Some(self.password),
            max_clicks: Some(self.max_clicks),
        }
    }

    /// For a link that has lived elsewhere: it may have expired, and its password is a hash already.
    /// A tombstone has no destination to check.
    pub fn moved_in(
        self,
        password_hash: Option<String>,
        is_tombstone: bool,
        policy: &Policy,
    ) -> Result<Content, Problem> {
        let mut patch = LinkPatch { password: Some(password_hash), ..self.into_patch() };
        patch.long_url.take_if(|_| is_tombstone);
        let mut content = Content::default();
        Hashed(patch).apply(&mut content, policy).map(|()| content)
    }

    pub(super) async fn validate(mut self, policy: &Policy<'_>, now: Millis) -> Result<Draft, Problem> {
        let mut content = Content::default();
        let (custom_alias, domain) = (self.custom_alias.take(), self.domain.take());
        let Self { private, expires_at, reuse, .. } = self;
        self.into_patch().hashed().await?.apply(&mut content, policy)?;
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

impl LinkPatch {
    /// Apart from applying it, because hashing is too slow to do inside a transaction.
    pub(super) async fn hashed(mut self) -> Result<Hashed, Problem> {
        if let Some(Some(text)) = &mut self.password {
            *text = password::hash(std::mem::take(text)).await?;
        }
        Ok(Hashed(self))
    }

    fn apply_routing(&mut self, routing: &mut Routing, policy: &Policy) -> Result<(), Problem> {
        if let Some(status) = self.redirect_status {
            if status.is_some_and(|status| !Routing::STATUSES.contains(&status)) {
                return Err(Problem::invalid(
                    "invalid_field",
                    "redirectStatus",
                    "redirectStatus is 301, 302, 307 or 308.",
                ));
            }
            routing.status = status.filter(|status| *status != 302);
        }
        if let Some(url) = &self.expired_url {
            routing.expired_url = url
                .as_ref()
                .map(|url| policy.destination(url, "expiredUrl"))
                .transpose()?
                .map(|checked| checked.url);
        }
        if let Some(given) = self.rules.take() {
            routing.rules = rules::check_rules(given.unwrap_or_default(), policy)?;
        }
        if let Some(given) = self.split.take() {
            routing.split = rules::check_split(given.unwrap_or_default(), policy)?;
        }
        routing.starts_at = self.starts_at.map_or(routing.starts_at, |start| start.map(|time| time.0));
        routing.forward_query = self.forward_query.map_or(routing.forward_query, Option::unwrap_or_default);
        routing.forward_path = self.forward_path.map_or(routing.forward_path, Option::unwrap_or_default);
        Ok(())
    }
}

impl Hashed {
    pub(super) fn apply(self, content: &mut Content, policy: &Policy) -> Result<(), Problem> {
        let Self(mut patch) = self;
        patch.apply_routing(&mut content.routing, policy)?;
        if let Some(text) = patch.long_url {
            let checked = policy.destination(&text, "longUrl")?;
            (content.long_url, content.host) = (checked.url, checked.host);
        }
        if let Some(hash) = patch.password {
            content.password_hash = hash;
        }
        if let Some(limit) = patch.max_clicks {
            content.max_clicks = limit.map(NonZeroU32::get);
        }
        if let Some(expiry) = patch.expires_at {
            content.expires_at = expiry.map(|time| time.0);
        }
        if let Some(title) = patch.title {
            let title = one_line(&title.unwrap_or_default(), LONGEST_TITLE)
                .map_err(|cause| Problem::invalid("invalid_title", "title", format!("A title {cause}.")))?;
            content.title = Some(title).filter(|title| !title.is_empty());
        }
        if let Some(tags) = patch.tags {
            content.tags = clean_tags(&tags.unwrap_or_default())?;
        }
        if content.routing.starts_at.zip(content.expires_at).is_some_and(|(start, end)| start >= end) {
            return Err(Problem::invalid("invalid_expiry", "startsAt", "startsAt must be before expiresAt."));
        }
        Ok(())
    }
}

fn clean_tags(given: &[String]) -> Result<Vec<String>, Problem> {
    let invalid = |detail| Problem::invalid("invalid_tags", "tags", detail);
    if given.len() > MOST_TAGS {
        return Err(invalid(format!("A link has at most {MOST_TAGS} tags.")));
    }
    let mut tags = Vec::new();
    for tag in given {
        let tag = one_line(tag, LONGEST_TAG).map_err(|cause| invalid(format!("A tag {cause}.")))?;
        if !tag.is_empty() && !tags.contains(&tag) {
            tags.push(tag);
        }
    }
    Ok(tags)
}

pub fn one_line(text: &str, longest: usize) -> Result<String, String> {
    let text = text.trim();
    if text.contains(char::is_control) {
        Err("cannot hold a control character, such as a line break".into())
    } else if text.chars().count() > longest {
        Err(format!("is at most {longest} characters"))
    } else {
        Ok(text.to_owned())
    }
}
