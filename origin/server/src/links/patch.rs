//! What users send to change a link, and the one validation of a link's fields.

use std::num::NonZeroU32;

use hopline_resolve::Routing;
use hopline_store::Content;
use serde::{Deserialize, Deserializer, Serialize};
use utoipa::ToSchema;

use super::rules::{self, RuleView, VariantView};
use super::{NewLink, Policy, password};
use crate::http::Problem;
use crate::time::Time;

pub const LONGEST_TITLE: usize = 256;
pub const LONGEST_TAG: usize = 64;
pub const MOST_TAGS: usize = 32;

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

impl From<NewLink> for LinkPatch {
    fn from(link: NewLink) -> Self {
        Self {
            long_url: Some(link.long_url),
            status: None,
            expires_at: Some(link.expires_at),
            title: Some(link.title),
            tags: Some(link.tags),
            redirect_status: Some(link.redirect_status),
            starts_at: Some(link.starts_at),
            expired_url: Some(link.expired_url),
            forward_query: Some(link.forward_query),
            forward_path: Some(link.forward_path),
            rules: Some(link.rules),
            split: Some(link.split),
            password: Some(link.password),
            max_clicks: Some(link.max_clicks),
        }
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
    pub(super) fn moved_in(link: NewLink, password_hash: Option<String>, is_tombstone: bool) -> Self {
        let mut patch = LinkPatch { password: Some(password_hash), ..link.into() };
        patch.long_url.take_if(|_| is_tombstone);
        Self(patch)
    }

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
