//! What an import did, or would do.

use std::fmt;
use std::time::Duration;

use hopline_kv_sync::Estimate;
use hopline_store::Status;
use indicatif::HumanDuration;
use serde::Serialize;

use super::rejects::Rejection;
use crate::links::LONGEST_TITLE;
use crate::time::Time;

#[derive(Clone, Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Summary {
    pub dry_run: bool,
    pub rows: u64,
    /// New links. A row with a custom code beside its own gives two.
    pub created: u64,
    /// Links that were there already.
    pub unchanged: u64,
    /// Rows.
    pub rejected: u64,
    /// The first few.
    pub rejections: Vec<Rejection>,
    pub warnings: Vec<String>,
    /// In a dry run, the first few new links.
    pub preview: Vec<Preview>,
    /// In a dry run, what publishing the new links to one namespace takes.
    pub kv: Option<Estimate>,
}

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Preview {
    pub line: u64,
    pub short_url: String,
    pub long_url: String,
    pub title: Option<String>,
    pub tags: Vec<String>,
    pub status: Status,
    pub created_at: Time,
    pub expires_at: Option<Time>,
    pub clicks: u32,
}

impl fmt::Display for Summary {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let Self { rows, created, unchanged, rejected, .. } = self;
        let new = if self.dry_run { "Links that would be imported" } else { "Links imported" };
        writeln!(
            out,
            "Rows read: {rows}. {new}: {created}. Already there: {unchanged}. Rows rejected: {rejected}."
        )?;
        for link in &self.preview {
            writeln!(out, "  {} -> {}", link.short_url, link.long_url)?;
        }
        if let Some(Estimate { keys, api_calls, seconds, dollars }) = self.kv {
            let time = HumanDuration(Duration::from_secs(seconds));
            writeln!(
                out,
                "Publishing to KV: {keys} writes in {api_calls} API calls, about {time}, ${dollars:.2} at $5 a million."
            )?;
        }
        self.rejections.iter().try_for_each(|row| writeln!(out, "Line {}: {}", row.line, row.reason))?;
        self.warnings.iter().try_for_each(|warning| writeln!(out, "Warning: {warning}"))
    }
}

/// What befell some links that were not rejected.
#[derive(Default)]
pub struct Notes {
    pub cut_titles: Tally,
    pub held: Tally,
    pub deleted: Tally,
}

#[derive(Default)]
pub struct Tally {
    count: u64,
    first_line: Option<u64>,
}

impl Tally {
    pub fn count_if(&mut self, applies: bool, line: u64) {
        if applies {
            self.count += 1;
            self.first_line = Some(self.first_line.map_or(line, |first| first.min(line)));
        }
    }
}

impl Notes {
    pub fn warnings(self) -> impl Iterator<Item = String> {
        let notes = [
            (self.cut_titles, format!("Titles cut to {LONGEST_TITLE} characters")),
            (self.held, "Links held for an admin's review".into()),
            (self.deleted, "Links that were deleted here, and stay so".into()),
        ];
        notes.into_iter().filter_map(|(tally, what)| {
            Some(format!("{what}: {}, the first on line {}.", tally.count, tally.first_line?))
        })
    }
}
