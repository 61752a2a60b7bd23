//! What a row says, as values. Whether it is acceptable is for `candidate` to decide.

use std::collections::BTreeMap;
use std::num::NonZeroU32;

use hopline_resolve::Millis;
use hopline_store::{Review, State};
use jiff::tz::TimeZone;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use uuid::Uuid;

use super::columns::Field;
use super::dates::Written;
use super::read::Row;
use super::{DateOrder, cells, excerpt};
use crate::codes::Deriver;
use crate::links::{LONGEST_TITLE, NewLink};
use crate::time::Time;

/// What holds for every row of a file.
#[derive(Clone)]
pub struct Reading {
    pub order: DateOrder,
    pub zone: TimeZone,
    pub owner: String,
    pub keeps_owners: bool,
    pub deriver: Deriver,
}

/// A short link as a row names it.
#[derive(PartialEq)]
pub struct Name {
    pub host: Option<String>,
    pub code: Option<String>,
}

pub struct Entry {
    /// At least one.
    pub names: Vec<Name>,
    pub owner: String,
    pub link: NewLink,
    pub is_title_cut: bool,
    pub password_hash: Option<String>,
    pub created_at: Option<Millis>,
    pub clicks: u32,
    pub used_clicks: u32,
    pub state: State,
    pub is_expired: bool,
    pub reason: Option<String>,
    pub review: Option<Review>,
    pub is_purged: bool,
}

/// The cell of a field that is not free text.
pub fn given(row: &Row, field: Field) -> Option<&str> {
    row.all(field).find(|cell| !cells::is_absent(cell))
}

pub fn names(row: &Row) -> Vec<Name> {
    let short = given(row, Field::ShortUrl).map(cells::short_link);
    let code = row.get(Field::ShortCode).map(|cell| match cell.contains("://") {
        true => cells::short_link(cell),
        false => (None, cell.trim_matches('/').into()),
    });
    // Some APIs describe the domain in an object, and give it in the short URL too.
    let domain = given(row, Field::Domain).filter(|cell| !cell.starts_with('{')).map(cells::host);
    let host = domain.or_else(|| code.iter().chain(&short).find_map(|(host, _)| host.clone()));
    let mut names =
        Vec::from_iter(code.or(short).map(|(_, code)| Name { host: host.clone(), code: Some(code) }));
    for custom in row.all(Field::CustomLinks).filter(|cell| !cells::is_absent(cell)).flat_map(cells::list) {
        let (own_host, code) = cells::short_link(&custom);
        let name = Name { host: own_host.or_else(|| host.clone()), code: Some(code) };
        if !names.contains(&name) {
            names.push(name);
        }
    }
    if names.is_empty() {
        names.push(Name { host, code: None });
    }
    names
}

impl Entry {
    pub fn read(row: &Row, reading: &Reading) -> Result<Self, String> {
        if let Some(fault) = row.fault() {
            return Err(fault);
        }
        let date = |field| {
            let read = |cell: &str| Written::read(cell)?.resolve(reading.order, &reading.zone);
            parsed(row, field, "a date, such as 2030-01-31 or 2030-01-31T12:00:00Z", read)
                .map(Option::flatten)
        };
        let count = |field| parsed(row, field, "a whole number from 0 to 4,294,967,295", cells::count);
        let flag = |field| parsed(row, field, "true or false", cells::flag);
        let is_purged = flag(Field::Purged)? == Some(true);
        let destination =
            row.get(Field::LongUrl).or(is_purged.then_some("")).ok_or("The row has no destination.")?;
        let status =
            parsed(row, Field::Status, "active, archived, paused, expired, held, blocked or deleted", state)?;
        let (title, is_title_cut) = row.get(Field::Title).map(title).unzip();
        let link = NewLink {
            long_url: crate::links::with_scheme(destination).into(),
            title,
            tags: given(row, Field::Tags).map(cells::list),
            expires_at: date(Field::ExpiresAt)?.map(Time),
            starts_at: date(Field::StartsAt)?.map(Time),
            expired_url: given(row, Field::ExpiredUrl).map(|url| crate::links::with_scheme(url).into()),
            redirect_status: parsed(row, Field::RedirectStatus, "301, 302, 307 or 308", |cell| {
                cells::count(cell)?.try_into().ok()
            })?,
            forward_query: flag(Field::ForwardQuery)?,
            forward_path: flag(Field::ForwardPath)?,
            rules: rules(row)?,
            split: structured(row, Field::Split)?,
            max_clicks: count(Field::MaxClicks)?.and_then(NonZeroU32::new),
            ..NewLink::default()
        };
        let owner = match row.get(Field::Owner).filter(|_| reading.keeps_owners) {
            // An erased link is nobody's.
            None if is_purged && reading.keeps_owners => "",
            owner => owner.unwrap_or(&reading.owner),
        };
        Ok(Self {
            names: names(row),
            owner: owner.into(),
            link,
            is_title_cut: is_title_cut == Some(true),
            password_hash: password_hash(row)?,
            created_at: date(Field::CreatedAt)?,
            clicks: count(Field::Clicks)?.unwrap_or(0),
            used_clicks: count(Field::UsedClicks)?.unwrap_or(0),
            state: if flag(Field::Banned)? == Some(true) {
                State::Blocked
            } else {
                status.unwrap_or(State::Active)
            },
            is_expired: row.get(Field::Status).is_some_and(|cell| cell.eq_ignore_ascii_case("expired")),
            reason: row.get(Field::StatusReason).map(Into::into),
            review: structured(row, Field::Review)?,
            is_purged,
        })
    }

    /// The same in every import of this row, so that its link is known again even once edited or purged.
    pub fn id(&self, code: Option<&str>, deriver: &Deriver) -> Uuid {
        let link = &self.link;
        match code {
            Some(code) => deriver.id(&[&self.owner, &link.long_url, code]),
            None => {
                let settings = json!([
                    link.title,
                    link.tags,
                    link.expires_at,
                    link.starts_at,
                    link.rules,
                    link.split,
                    link.max_clicks,
                    self.password_hash,
                ]);
                deriver.id(&[&self.owner, &link.long_url, "", &settings.to_string()])
            }
        }
    }
}

fn parsed<T>(
    row: &Row,
    field: Field,
    wanted: &str,
    read: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>, String> {
    let read = |cell| {
        read(cell).ok_or_else(|| format!("`{}` in {} is not {wanted}.", excerpt(cell), column(row, field)))
    };
    given(row, field).map(read).transpose()
}

fn structured<T: DeserializeOwned>(row: &Row, field: Field) -> Result<Option<T>, String> {
    let read = |cell| {
        serde_json::from_str(cell).map_err(|error| {
            format!("The JSON in {} is wrong: {}.", column(row, field), excerpt(&error.to_string()))
        })
    };
    given(row, field).map(read).transpose()
}

fn column(row: &Row, field: Field) -> String {
    let name = row.columns.places(field).first().map_or(field.name(), |place| &row.columns.names[*place]);
    format!("the column `{}`", excerpt(name))
}

fn state(cell: &str) -> Option<State> {
    match cell.to_ascii_lowercase().as_str() {
        "active" | "enabled" | "live" | "published" | "archived" | "hidden" => Some(State::Active),
        // These follow from its dates and its limit.
        "scheduled" | "expired" | "exhausted" => Some(State::Active),
        "paused" | "disabled" | "inactive" | "deactivated" => Some(State::Paused),
        "held" => Some(State::Held),
        "blocked" | "banned" => Some(State::Blocked),
        "deleted" | "removed" => Some(State::Deleted),
        _ => None,
    }
}

/// On one line, and whether it had to be cut. No link is worth losing over its title.
fn title(cell: &str) -> (String, bool) {
    let cell = cell.replace("\r\n", " ");
    let mut characters = cell.chars().map(|c| if c.is_control() { ' ' } else { c });
    (characters.by_ref().take(LONGEST_TITLE).collect(), characters.next().is_some())
}

fn password_hash(row: &Row) -> Result<Option<String>, String> {
    let is_protected =
        row.all(Field::Password).any(|cell| !cells::is_absent(cell) && cells::flag(cell) != Some(false));
    match given(row, Field::PasswordHash) {
        None if is_protected => {
            Err("The link has a password that cannot be carried over. Empty that cell and set the \
            status to paused, then give the imported link a new password."
                .into())
        }
        hash => Ok(hash.map(Into::into)),
    }
}

/// Hopline's own, then those that other shorteners keep in columns for devices and countries.
fn rules<T: DeserializeOwned>(row: &Row) -> Result<Option<T>, String> {
    let url = crate::links::with_scheme;
    let mut rules: Vec<Value> = structured(row, Field::Rules)?.unwrap_or_default();
    for (field, os) in [(Field::Ios, "ios"), (Field::Android, "android")] {
        rules.extend(given(row, field).map(|to| json!({ "os": [os], "longUrl": url(to) })));
    }
    let by_country: BTreeMap<String, String> = structured(row, Field::Geo)?.unwrap_or_default();
    rules.extend(by_country.iter().map(|(country, to)| json!({ "country": [country], "longUrl": url(to) })));
    let read = |rules| {
        serde_json::from_value(Value::Array(rules))
            .map_err(|error| format!("A rule is wrong: {}.", excerpt(&error.to_string())))
    };
    Some(rules).filter(|rules| !rules.is_empty()).map(read).transpose()
}
