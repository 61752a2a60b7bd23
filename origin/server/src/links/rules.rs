//! Rules and splits as the API writes them, and their validation.

use hopline_resolve::{Device, Os, Rule, Variant};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Policy;
use crate::http::Problem;
use crate::time::Time;

pub const MOST_RULES: usize = 50;
pub const MOST_VARIANTS: usize = 20;

/// Matches when every condition that it has holds, and a list holds when any entry does.
#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(as = Rule)]
pub struct RuleView {
    long_url: String,
    /// Two-letter codes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    country: Vec<String>,
    /// `desktop`, `mobile` or `tablet`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<String>)]
    device: Vec<Device>,
    /// `android`, `chromeos`, `ios`, `linux`, `macos` or `windows`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    #[schema(value_type = Vec<String>)]
    os: Vec<Os>,
    /// Tags such as `de` or `pt-BR`, held against the visitor's first language.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    language: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    from: Option<Time>,
    #[serde(skip_serializing_if = "Option::is_none")]
    until: Option<Time>,
}

#[derive(Clone, Debug, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
#[schema(as = Variant)]
pub struct VariantView {
    long_url: String,
    weight: u16,
}

impl From<Rule> for RuleView {
    fn from(Rule { url, country, device, os, language, from, until }: Rule) -> Self {
        Self { long_url: url, country, device, os, language, from: from.map(Time), until: until.map(Time) }
    }
}

impl From<Variant> for VariantView {
    fn from(Variant { url, weight }: Variant) -> Self {
        Self { long_url: url, weight }
    }
}

pub(super) fn check_rules(rules: Vec<RuleView>, policy: &Policy) -> Result<Vec<Rule>, Problem> {
    if rules.len() > MOST_RULES {
        return Err(Problem::invalid(
            "invalid_rules",
            "rules",
            format!("A link has at most {MOST_RULES} rules."),
        ));
    }
    rules
        .into_iter()
        .enumerate()
        .map(|(index, rule)| rule.check(&format!("rules[{index}]"), policy))
        .collect()
}

impl RuleView {
    fn check(self, field: &str, policy: &Policy) -> Result<Rule, Problem> {
        let Self { long_url, country, device, os, language, from, until } = self;
        let country = country.iter().map(|code| code.trim().to_ascii_uppercase()).collect();
        let mut rule = Rule {
            url: String::new(),
            country,
            device,
            os,
            language,
            from: from.map(|time| time.0),
            until: until.map(|time| time.0),
        };
        if let Some(fault) = fault_of(&rule) {
            return Err(Problem::invalid("invalid_rules", field, format!("{field}: {fault}")));
        }
        rule.url = policy.destination(&long_url, &format!("{field}.longUrl"))?.url;
        Ok(rule)
    }
}

fn fault_of(rule: &Rule) -> Option<&'static str> {
    let is_word = |text: &str, lengths: std::ops::RangeInclusive<usize>| {
        lengths.contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
    };
    let is_language = |tag: &String| {
        tag.split('-').enumerate().all(|(index, part)| is_word(part, if index == 0 { 2..=3 } else { 1..=8 }))
    };
    if *rule == Rule::default() {
        Some("a rule needs a condition: country, device, os, language, from or until.")
    } else if rule.country.iter().any(|code| !is_word(code, 2..=2) || code == "UK") {
        Some("a country is a two-letter ISO code, such as DE, US or GB.")
    } else if !rule.language.iter().all(is_language) {
        Some("a language is a tag such as de or pt-BR.")
    } else if rule.from.zip(rule.until).is_some_and(|(from, until)| from >= until) {
        Some("from must be before until.")
    } else {
        None
    }
}

pub(super) fn check_split(split: Vec<VariantView>, policy: &Policy) -> Result<Vec<Variant>, Problem> {
    if split.len() > MOST_VARIANTS || (!split.is_empty() && split.iter().all(|variant| variant.weight == 0)) {
        let detail = format!("A split has at most {MOST_VARIANTS} variants, and one with a weight above 0.");
        return Err(Problem::invalid("invalid_split", "split", detail));
    }
    let check = |(index, VariantView { long_url, weight })| {
        Ok(Variant { url: policy.destination(&long_url, &format!("split[{index}].longUrl"))?.url, weight })
    };
    split.into_iter().enumerate().map(check).collect()
}
