//! Between the link form and the API's JSON. Nothing is validated here that the API validates.

use jiff::civil::DateTime;
use serde_json::{Map, Value, json};

use crate::dashboard::form::Form;
use crate::dashboard::session::Viewer;
use crate::http::Problem;
use crate::links::{LinkView, with_scheme};

#[derive(Clone, Copy)]
enum Kind {
    Text,
    Url,
    Number,
    Time,
    List,
    Flag,
}

type Fields = &'static [(&'static str, Kind)];

const EDITABLE: Fields = &[
    ("longUrl", Kind::Url),
    ("title", Kind::Text),
    ("tags", Kind::List),
    ("startsAt", Kind::Time),
    ("expiresAt", Kind::Time),
    ("expiredUrl", Kind::Url),
    ("maxClicks", Kind::Number),
    ("redirectStatus", Kind::Number),
    ("forwardQuery", Kind::Flag),
    ("forwardPath", Kind::Flag),
];
const ONLY_WHEN_NEW: Fields = &[("customAlias", Kind::Text), ("domain", Kind::Text), ("private", Kind::Flag)];
const RULE: Fields = &[
    ("longUrl", Kind::Url),
    ("country", Kind::List),
    ("device", Kind::List),
    ("os", Kind::List),
    ("language", Kind::List),
    ("from", Kind::Time),
    ("until", Kind::Time),
];
const TABLES: [(&str, Fields); 2] =
    [("rules", RULE), ("split", &[("longUrl", Kind::Url), ("weight", Kind::Number)])];
pub const UTM: [(&str, &str); 5] = [
    ("utm_source", "Source"),
    ("utm_medium", "Medium"),
    ("utm_campaign", "Campaign"),
    ("utm_term", "Term"),
    ("utm_content", "Content"),
];
const MOST_ROWS: usize = 100;

pub fn new_link(viewer: &Viewer, form: &Form) -> Result<Value, Problem> {
    let mut link = editable(viewer, form)?;
    link.extend(object(viewer, form, "", ONLY_WHEN_NEW)?);
    link.insert("password".into(), json!(Some(form.get("password")).filter(|text| !text.is_empty())));
    Ok(link.into())
}

/// Only what differs from the form as it was shown, so that another person's edit meanwhile stays.
pub fn patch(viewer: &Viewer, form: &Form) -> Result<Value, Problem> {
    let (was, mut posted) = (Form::parse(form.get("was")), form.clone());
    posted.values.extend(was.values.iter().filter(|(name, _)| name.starts_with('@')).cloned());
    let (shown, mut patch) = (editable(viewer, &was)?, editable(viewer, &posted)?);
    patch.retain(|name, value| shown.get(name) != Some(value));
    if form.has("removePassword") || !form.get("password").is_empty() {
        patch.insert("password".into(), json!(Some(form.get("password")).filter(|text| !text.is_empty())));
    }
    Ok(patch.into())
}

pub fn form_of(viewer: &Viewer, link: &LinkView) -> Form {
    let (mut form, link) = (Form::default(), json!(link));
    let mut fill = |prefix: &str, fields: Fields, values: &Value| {
        for (name, kind) in fields {
            let (field, text) = (format!("{prefix}{name}"), as_typed(viewer, *kind, &values[name]));
            if let (Kind::Time, Some(exact)) = (kind, values[name].as_str()) {
                form.set(&exact_time_name(&field, &text), exact);
            }
            form.set(&field, text);
        }
    };
    fill("", EDITABLE, &link);
    for (table, fields) in TABLES {
        for (index, row) in link[table].as_array().into_iter().flatten().enumerate() {
            fill(&format!("{table}[{index}]."), fields, row);
        }
    }
    form.set("was", form.encoded());
    form
}

/// The prefixes of a table's rows in use, and of some blank ones.
pub fn rows(form: &Form, table: &str, blank: usize) -> Vec<String> {
    let prefix = |index| format!("{table}[{index}]");
    let used = (0..MOST_ROWS).rfind(|index| is_used(form, &prefix(*index))).map_or(0, |last| last + 1);
    (0..used + blank).map(prefix).collect()
}

/// Whether more than the destination has been filled in.
pub fn has_options(form: &Form) -> bool {
    form.values
        .iter()
        .any(|(name, value)| !value.is_empty() && !["csrf", "tz", "longUrl"].contains(&name.as_str()))
}

pub fn is_used(form: &Form, prefix: &str) -> bool {
    form.values.iter().any(|(name, value)| name.starts_with(prefix) && !value.trim().is_empty())
}

fn editable(viewer: &Viewer, form: &Form) -> Result<Map<String, Value>, Problem> {
    let mut link = object(viewer, form, "", EDITABLE)?;
    link["longUrl"] = with_campaign(link["longUrl"].as_str().unwrap_or_default(), form)?.into();
    for (table, fields) in TABLES {
        let mut used = Vec::new();
        for prefix in rows(form, table, 0).into_iter().filter(|prefix| is_used(form, prefix)) {
            let mut row = object(viewer, form, &format!("{prefix}."), fields)?;
            row.retain(|_, value| !value.is_null());
            row.entry("longUrl").or_insert("".into());
            used.push(Value::from(row));
        }
        link.insert(table.into(), used.into());
    }
    Ok(link)
}

fn with_campaign(url: &str, form: &Form) -> Result<String, Problem> {
    let mut url = url.to_owned();
    for (name, value) in UTM.iter().filter_map(|(name, _)| Some((name, form.given(name)?))) {
        let pair = url::form_urlencoded::Serializer::new(String::new()).append_pair(name, &value).finish();
        url = match hopline_resolve::forward(&url, "", &pair) {
            same if same == url => {
                return Err(Problem::invalid(
                    "invalid_url",
                    name,
                    format!("The destination has {name} already."),
                ));
            }
            longer => longer.into(),
        };
    }
    Ok(url)
}

fn object(viewer: &Viewer, form: &Form, prefix: &str, fields: Fields) -> Result<Map<String, Value>, Problem> {
    let member = |(name, kind): &(&str, Kind)| {
        let field = format!("{prefix}{name}");
        let value = form.given(&field).map_or(Ok(Value::Null), |text| {
            form.given(&exact_time_name(&field, &text))
                .map_or_else(|| as_json(viewer, *kind, &text), |exact| Ok(exact.into()))
        });
        Ok((name.to_string(), value.map_err(|detail| Problem::invalid("invalid_field", &field, detail))?))
    };
    fields.iter().map(member).collect()
}

/// A field shows no seconds and no offset, so one that is left alone gets its exact time back from here.
fn exact_time_name(field: &str, shown: &str) -> String {
    format!("@{field} {shown}")
}

fn as_json(viewer: &Viewer, kind: Kind, text: &str) -> Result<Value, &'static str> {
    Ok(match kind {
        Kind::Text => text.into(),
        Kind::Url => with_scheme(text).into(),
        Kind::Number => text.parse::<u64>().map_err(|_| "Give a whole number.")?.into(),
        Kind::Time => json!(moment(viewer, text)?),
        Kind::List => text.split(',').map(str::trim).filter(|item| !item.is_empty()).collect(),
        Kind::Flag => true.into(),
    })
}

/// From a date and time in the viewer's zone.
pub fn moment(viewer: &Viewer, text: &str) -> Result<jiff::Timestamp, &'static str> {
    let time = text.parse().and_then(|time: DateTime| viewer.zone.to_timestamp(time));
    time.map_err(|_| "Give a date and time, such as 2030-01-31T09:00.")
}

fn as_typed(viewer: &Viewer, kind: Kind, value: &Value) -> String {
    match (kind, value) {
        (_, Value::Null | Value::Bool(false)) => String::new(),
        (Kind::Time, Value::String(time)) => {
            viewer.format(time.parse().map_or(0, jiff::Timestamp::as_millisecond), "%FT%H:%M")
        }
        (_, Value::String(text)) => text.clone(),
        (_, Value::Array(items)) => items.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(", "),
        (_, other) => other.to_string(),
    }
}
