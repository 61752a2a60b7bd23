//! What users send to make or change a link, and the one validation of it.

use hopline_resolve::Millis;
use hopline_store::Content;
use serde::{Deserialize, Deserializer};
use utoipa::ToSchema;

use super::{Policy, destination};
use crate::codes::alias;
use crate::http::Problem;
use crate::time::Time;

const LONGEST_TITLE: usize = 256;
const LONGEST_TAG: usize = 64;
const MOST_TAGS: usize = 32;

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
}

/// Tells a null from a field that was left out.
fn given<'de, T: Deserialize<'de>, D: Deserializer<'de>>(deserializer: D) -> Result<Option<T>, D::Error> {
    T::deserialize(deserializer).map(Some)
}

/// A valid link that has no code yet.
pub struct Draft {
    pub naming: Naming,
    pub content: Content,
}

pub enum Naming {
    Generated,
    Private,
    Alias(String),
}

impl NewLink {
    pub(super) fn validate(self, policy: &Policy, now: Millis) -> Result<Draft, Problem> {
        let mut content = Content::default();
        let Self { long_url, custom_alias, private, expires_at, title, tags } = self;
        LinkPatch {
            long_url: Some(long_url),
            expires_at: Some(expires_at),
            title: Some(title),
            tags: Some(tags),
        }
        .apply(&mut content, policy)?;
        // An edit may end a link at once, but a new link that never works is a mistake.
        if let Some(expiry) = expires_at.filter(|expiry| expiry.0 <= now) {
            return Err(Problem::invalid("invalid_expiry", "expiresAt", format!("{expiry} is in the past.")));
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
        Ok(Draft { naming, content })
    }
}

impl LinkPatch {
    pub(super) fn apply(self, content: &mut Content, policy: &Policy) -> Result<(), Problem> {
        if let Some(text) = self.long_url {
            let checked = destination::check(&text, policy)
                .map_err(|refusal| Problem::invalid(refusal.code, "longUrl", refusal.detail))?;
            (content.long_url, content.host) = (checked.url, checked.host);
        }
        if let Some(expiry) = self.expires_at {
            content.expires_at = expiry.map(|time| time.0);
        }
        if let Some(title) = self.title {
            let title = one_line(&title.unwrap_or_default(), LONGEST_TITLE)
                .map_err(|cause| Problem::invalid("invalid_title", "title", format!("A title {cause}.")))?;
            content.title = Some(title).filter(|title| !title.is_empty());
        }
        if let Some(tags) = self.tags {
            content.tags = clean_tags(&tags.unwrap_or_default())?;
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

fn one_line(text: &str, longest: usize) -> Result<String, String> {
    let text = text.trim();
    if text.contains(char::is_control) {
        Err("cannot hold a control character, such as a line break".into())
    } else if text.chars().count() > longest {
        Err(format!("is at most {longest} characters"))
    } else {
        Ok(text.to_owned())
    }
}
