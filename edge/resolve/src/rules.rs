//! Choosing among a link's destinations.

use std::cell::LazyCell;

use serde::{Deserialize, Serialize};

use crate::visit::{platform, preferred_language};
use crate::{Device, Link, Millis, Os, Visit};

/// Matches when every condition that it has holds, and a list holds when any entry does.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Rule {
    pub url: String,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub country: Vec<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub device: Vec<Device>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub os: Vec<Os>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub language: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub from: Option<Millis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub until: Option<Millis>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Variant {
    pub url: String,
    pub weight: u16,
}

/// The first rule that matches, or else the split, or else the link's own destination.
pub(crate) fn destination<'a>(link: &'a Link, visit: &impl Visit, now: Millis) -> &'a str {
    let country = LazyCell::new(|| visit.country());
    let platform = LazyCell::new(|| platform(&visit.header("user-agent")));
    let language = LazyCell::new(|| preferred_language(&visit.header("accept-language")).to_owned());
    let matches = |rule: &&Rule| {
        rule.from.is_none_or(|from| from <= now)
            && rule.until.is_none_or(|until| now < until)
            && holds(&rule.country, |wanted| wanted.eq_ignore_ascii_case(&country))
            && holds(&rule.os, |wanted| platform.is_some_and(|(os, _)| os == *wanted))
            && holds(&rule.device, |wanted| platform.is_some_and(|(_, device)| device == *wanted))
            && holds(&rule.language, |wanted| covers(wanted, &language))
    };
    let by_rule = link.routing.rules.iter().find(matches).map(|rule| &rule.url);
    by_rule.or_else(|| variant(link, visit)).unwrap_or(&link.destination)
}

fn holds<T>(condition: &[T], test: impl FnMut(&T) -> bool) -> bool {
    condition.is_empty() || condition.iter().any(test)
}

/// `de` covers `de-AT`, but not the other way round.
fn covers(wanted: &str, language: &str) -> bool {
    let parts = language.split_at_checked(wanted.len());
    parts.is_some_and(|(start, rest)| {
        start.eq_ignore_ascii_case(wanted) && (rest.is_empty() || rest.starts_with('-'))
    })
}

/// Steady for one address and browser, with no cookie.
fn variant<'a>(link: &'a Link, visit: &impl Visit) -> Option<&'a String> {
    let total: u64 = link.routing.split.iter().map(|variant| u64::from(variant.weight)).sum();
    if total == 0 {
        return None;
    }
    // The destination keeps a visitor's place in one split from deciding it in all.
    let visitor = [visit.address(), visit.header("user-agent"), link.destination.clone()].join("\n");
    let mut point = xxhash_rust::xxh64::xxh64(visitor.as_bytes(), 0) % total;
    link.routing.split.iter().find_map(|variant| match point.checked_sub(variant.weight.into()) {
        Some(rest) => {
            point = rest;
            None
        }
        None => Some(&variant.url),
    })
}
