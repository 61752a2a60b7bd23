//! The first reading of a file, which finds all that must stop an import before it writes.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::path::Path;
use std::sync::Arc;

use jiff::tz::TimeZone;

use super::columns::{Columns, Field, plain};
use super::dates::{Day, Written};
use super::entry::{self, Reading};
use super::read::{Row, Source, no_destination};
use super::{DateOrder, ImportOptions, excerpt, unreadable};
use crate::codes::Deriver;
use crate::http::Problem;
use crate::keys::Caller;
use crate::links::Links;

const MOST_HOSTS: usize = 1_000;

/// How a file is to be read.
pub struct Plan {
    pub source: Source,
    pub reading: Reading,
    pub rows: u64,
    /// Of every column in the file.
    pub names: Vec<String>,
    /// The stored domain for each host that rows name, and for rows that name none.
    pub domains: HashMap<Option<String>, String>,
    pub warnings: Vec<String>,
}

impl Plan {
    pub async fn of(
        links: &Links,
        caller: &Caller,
        file: &Path,
        options: &ImportOptions,
    ) -> Result<Self, Problem> {
        links.cache.reload_rules().await?;
        links.policy().check_owner(&caller.owner)?;
        let zone = options.time_zone.as_deref().map(zone_named).transpose()?;
        let fallback = options.domain.as_deref().map(|name| domain_named(links, name)).transpose()?;
        let source = Source::new(file, options)?;
        let read = move || {
            let mut survey = Survey::default();
            source.read(&mut |row| survey.note(&row).map_err(unreadable)).map(|()| (source, survey))
        };
        let (source, survey) = tokio::task::spawn_blocking(read).await.map_err(Problem::unavailable)??;
        survey.check_columns(&source)?;
        let reading = Reading {
            order: options.date_order.map_or_else(|| survey.date_order(), Ok)?,
            zone: zone.clone().unwrap_or(TimeZone::UTC),
            owner: caller.owner.clone(),
            keeps_owners: caller.confined_to().is_none() && !options.ignore_owners,
            deriver: Deriver::open(&links.store).await?,
        };
        let ignores_case = links.policy().domains.iter().any(|(_, settings)| settings.ignore_case);
        Ok(Self {
            source,
            reading,
            rows: survey.rows,
            domains: survey.domains(links, fallback)?,
            warnings: survey.warnings(zone.is_some(), ignores_case),
            names: survey.names,
        })
    }
}

fn zone_named(name: &str) -> Result<TimeZone, Problem> {
    jiff::fmt::temporal::DateTimeParser::new().parse_time_zone(name.trim()).map_err(|_| {
        let detail = format!("`{}` is not a time zone, such as Europe/Berlin or +02:00.", excerpt(name));
        Problem::invalid("invalid_time_zone", "timeZone", detail)
    })
}

fn domain_named(links: &Links, name: &str) -> Result<String, Problem> {
    Ok(links.key(String::new(), Some(name))?.domain)
}

#[derive(Default)]
struct Survey {
    rows: u64,
    names: Vec<String>,
    last_columns: Option<Arc<Columns>>,
    unknown_columns: BTreeSet<String>,
    has_destinations: bool,
    rows_without_code: u64,
    /// With the first line of each.
    hosts: BTreeMap<String, u64>,
    has_dates_without_zone: bool,
    /// The first date of each kind, with its line.
    only_day_first: Option<String>,
    only_month_first: Option<String>,
    either_order: Option<String>,
}

impl Survey {
    fn note(&mut self, row: &Row) -> Result<(), String> {
        self.rows += 1;
        if !self.last_columns.as_ref().is_some_and(|last| Arc::ptr_eq(last, &row.columns)) {
            row.columns.add_to(&mut self.names)?;
            self.unknown_columns.extend(row.columns.unknown().cloned());
            self.has_destinations |= row.columns.has(Field::LongUrl);
            self.last_columns = Some(Arc::clone(&row.columns));
        }
        // It will be rejected, and what it seems to say must not stop the others.
        if row.fault().is_some() || row.get(Field::LongUrl).or(row.get(Field::Purged)).is_none() {
            return Ok(());
        }
        for name in entry::names(row) {
            self.rows_without_code += u64::from(name.code.is_none());
            if let Some(host) = name.host {
                self.hosts.entry(host).or_insert(row.line);
            }
        }
        if self.hosts.len() > MOST_HOSTS {
            return Err(format!(
                "The short links are on more than {MOST_HOSTS} hosts. If a column means something else, say so with --map."
            ));
        }
        for field in [Field::CreatedAt, Field::ExpiresAt, Field::StartsAt] {
            entry::given(row, field).into_iter().for_each(|cell| self.note_date(cell, row.line));
        }
        Ok(())
    }

    fn note_date(&mut self, cell: &str, line: u64) {
        let Some(Written::Civil { day, offset, .. }) = Written::read(cell) else { return };
        self.has_dates_without_zone |= offset.is_none();
        let kind = match day {
            Day::ByOrder { month_first: None, .. } => &mut self.only_day_first,
            Day::ByOrder { day_first: None, .. } => &mut self.only_month_first,
            Day::ByOrder { day_first, month_first } if day_first != month_first => &mut self.either_order,
            Day::ByOrder { .. } | Day::Certain(_) => return,
        };
        kind.get_or_insert_with(|| format!("`{}` on line {line}", excerpt(cell)));
    }

    fn check_columns(&self, source: &Source) -> Result<(), Problem> {
        match source.mapping.stray(&self.names) {
            _ if self.rows == 0 => Ok(()),
            Some(column) => {
                let detail =
                    format!("--map names the column `{}`, which the file does not have.", excerpt(column));
                Err(Problem::invalid("invalid_map", "map", detail))
            }
            None if self.has_destinations => Ok(()),
            None => Err(unreadable(no_destination(&self.names))),
        }
    }

    fn date_order(&self) -> Result<DateOrder, Problem> {
        let cause = match (&self.only_day_first, &self.only_month_first, &self.either_order) {
            (Some(day), Some(month), _) => {
                format!("The date {day} has its day first, but {month} its month.")
            }
            (None, None, Some(date)) => {
                format!("The date {date} is ambiguous: its day or its month may come first.")
            }
            (None, Some(_), _) => return Ok(DateOrder::MonthFirst),
            (_, None, _) => return Ok(DateOrder::DayFirst),
        };
        let detail = format!("{cause} Settle it with --date-order day-first or --date-order month-first.");
        Err(Problem::invalid("ambiguous_date", "dateOrder", detail))
    }

    fn domains(
        &self,
        links: &Links,
        fallback: Option<String>,
    ) -> Result<HashMap<Option<String>, String>, Problem> {
        let (mut domains, mut unknown) =
            (HashMap::from([(None, fallback.clone().unwrap_or_default())]), Vec::new());
        for (host, line) in &self.hosts {
            match domain_named(links, host).ok().or_else(|| fallback.clone()) {
                Some(domain) => drop(domains.insert(Some(host.clone()), domain)),
                None => unknown.push(format!("{} (line {line})", excerpt(host))),
            }
        }
        if unknown.is_empty() {
            return Ok(domains);
        }
        let detail = format!(
            "Nothing was imported, because these hosts are not configured domains: {}. Add each one that is yours with \
             `hopline domain set HOST`, or put their codes on one of your domains with --domain HOST or --domain default. \
             A provider's own addresses, such as bit.ly, stay with that provider: links printed with them will not reach Hopline.",
            some_of(unknown.iter())
        );
        Err(Problem::invalid("unknown_domain", "domain", detail))
    }

    fn warnings(&self, has_zone: bool, ignores_case: bool) -> Vec<String> {
        let mut warnings = Vec::new();
        if !self.unknown_columns.is_empty() {
            let columns = some_of(self.unknown_columns.iter());
            warnings.push(format!("Columns left out: {columns}. --map COLUMN=FIELD brings one in."));
        }
        if self.rows_without_code > 0 && self.names.len() > 1 {
            warnings.push(format!("Rows that name no code, and get a new one: {}.", self.rows_without_code));
        }
        if self.has_dates_without_zone && !has_zone {
            warnings.push("Dates with no zone are read as UTC. --time-zone names another.".into());
        }
        let has = |wanted: &str| self.names.iter().any(|name| plain(name) == wanted);
        if !ignores_case && ((has("shortlink") && has("destinationurl")) || (has("slug") && has("url"))) {
            warnings.push("Dub and Sink serve codes in any letter case. For that, run `hopline domain set HOST --ignore-case`.".into());
        }
        warnings
    }
}

fn some_of<'a>(items: impl ExactSizeIterator<Item = &'a String>) -> String {
    const SHOWN: usize = 10;
    let more = items.len().saturating_sub(SHOWN);
    let shown = items.take(SHOWN).map(|item| excerpt(item)).collect::<Vec<_>>().join(", ");
    if more == 0 { shown } else { format!("{shown} and {more} more") }
}
