//! What has become of each log file. Files come late and in any order, so no high-water mark would do.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::Path;

use hopline_resolve::Millis;
use hopline_store::sql::{Columns, OnConflict, Row};
use hopline_store::{Store, columns, now, sql};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::Xxh3;

use super::Outcome;
use crate::Result;
use crate::logpush::LineCounts;

const LEASE: Millis = 6_000;
const MOST_LISTED: u32 = 1_000;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct LogFile {
    /// The base name, which is the file's identity.
    pub name: String,
    /// A path, or an `s3://` address.
    pub location: String,
    /// Changes when the content does: a hash, or the object's ETag.
    pub fingerprint: String,
}

impl LogFile {
    pub fn at(path: &Path) -> io::Result<Self> {
        let mut hash = Xxh3::new();
        io::copy(&mut File::open(path)?, &mut hash)?;
        let name = path.file_name().unwrap_or_default().to_string_lossy().into();
        Ok(Self {
            name,
            location: path.display().to_string(),
            fingerprint: format!("{:032x}", hash.digest128()),
        })
    }

    /// The ledger's key. An unpacked copy shares it, and so is refused rather than counted again.
    fn stem(&self) -> &str {
        self.name.strip_suffix(".gz").unwrap_or(&self.name)
    }
}

/// Which files to do although the ledger has them as finished.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Redo {
    Nothing,
    SetAside,
    /// All that were last begun before this time.
    Before(Millis),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Standing {
    Due,
    Finished,
    /// Another process is at it.
    Busy,
    /// Counting it would replace the different file of the same name that is at this location.
    NameTaken(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum State {
    Begun,
    Counted,
    SetAside,
}

struct Entry {
    file: LogFile,
    state: State,
    generation: i64,
    leased_until: Millis,
}

impl Entry {
    fn from_row(row: &Row) -> Result<Self> {
        let file = LogFile {
            name: row.get("name")?,
            location: row.get("location")?,
            fingerprint: row.get("fingerprint")?,
        };
        Ok(Self {
            file,
            state: row.named("state")?,
            generation: row.get("generation")?,
            leased_until: row.get("leased_until")?,
        })
    }
}

pub(super) struct Claim {
    pub file: LogFile,
    pub generation: i64,
    /// Whether an earlier generation may have been delivered.
    pub replaces: bool,
}

fn standing(file: &LogFile, entry: Option<&Entry>, redo: Redo, now: Millis) -> Standing {
    let Some(entry) = entry else { return Standing::Due };
    let changed = entry.file.fingerprint != file.fingerprint || entry.file.name != file.name;
    match entry.state {
        _ if changed && entry.file.location != file.location => {
            Standing::NameTaken(entry.file.location.clone())
        }
        State::Begun if now < entry.leased_until => Standing::Busy,
        State::Begun => Standing::Due,
        State::SetAside if redo == Redo::SetAside => Standing::Due,
        _ if changed || matches!(redo, Redo::Before(time) if entry.generation < time) => Standing::Due,
        _ => Standing::Finished,
    }
}

#[derive(Debug, Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Status {
    pub files_counted: u64,
    pub files_unfinished: u64,
    pub lines: LineCounts,
    pub set_aside: Vec<SetAside>,
}

#[derive(Debug, Serialize)]
pub struct SetAside {
    pub location: String,
    pub reason: String,
}

#[derive(Clone)]
pub struct Ledger {
    store: Store,
}

impl Ledger {
    pub fn new(store: Store) -> Self {
        Self { store }
    }

    /// Leaves out the files that are finished, without taking the writer for each.
    pub async fn unfinished_among(&self, files: Vec<LogFile>, redo: Redo) -> Result<Vec<LogFile>> {
        let mut entries = HashMap::new();
        for chunk in files.chunks(sql::CHUNK_ROWS) {
            let stems = sql::among("stem", chunk.iter().map(|file| [file.stem().into()]));
            let found =
                sql!("SELECT * FROM log_files WHERE ?", stems).all(&self.store, Entry::from_row).await?;
            entries.extend(found.into_iter().map(|entry| (entry.file.stem().to_owned(), entry)));
        }
        let now = now();
        Ok(files
            .into_iter()
            .filter(|file| standing(file, entries.get(file.stem()), redo, now) != Standing::Finished)
            .collect())
    }

    /// Files that were begun or set aside, however old.
    pub async fn loose_ends(&self) -> Result<Vec<LogFile>> {
        let query = sql!("SELECT * FROM log_files WHERE state IN ('begun', 'set_aside')");
        query.all(&self.store, |row| Ok(Entry::from_row(row)?.file)).await
    }

    pub(super) async fn claim(&self, file: &LogFile, redo: Redo) -> Result<Result<Claim, Standing>> {
        let mut write = self.store.write().await?;
        write.lock("log_files", vec![columns! { stem: file.stem() }]).await?;
        let query = sql!("SELECT * FROM log_files WHERE stem = ? AND state IS NOT NULL", file.stem());
        let entry = query.optional(&mut write, Entry::from_row).await?;
        let now = now();
        match standing(file, entry.as_ref(), redo, now) {
            Standing::Due => {}
            standing => return Ok(Err(standing)),
        }
        // From the clock, so that generations keep rising after an entry is pruned or the store restored.
        let generation = entry.as_ref().map_or(now, |entry| now.max(entry.generation + 1));
        let row = columns! {
            stem: file.stem(), name: &file.name, location: &file.location, fingerprint: &file.fingerprint, state: "begun",
            generation: generation, leased_until: now + LEASE, reason: None::<&str>, line_counts: "{}", updated_at: now,
        };
        let names: Vec<_> = row.iter().skip(1).map(|(name, _)| *name).collect();
        write.insert("log_files", vec![row], OnConflict::Overwrite(&names)).await?;
        write.commit().await?;
        Ok(Ok(Claim { file: file.clone(), generation, replaces: entry.is_some() || redo != Redo::Nothing }))
    }

    pub(super) async fn renew(&self, claim: &Claim) -> Result<()> {
        self.update_if_still_held(columns! { leased_until: now() + LEASE }, claim).await
    }

    /// With no outcome, only frees the file.
    pub(super) async fn finish(&self, claim: &Claim, outcome: Option<&Outcome>) -> Result<()> {
        let mut changes = columns! { leased_until: 0_i64, updated_at: now() };
        changes.extend(match outcome {
            Some(Outcome::Counted(lines, _)) => columns! { state: "counted", line_counts: sql::json(lines) },
            Some(Outcome::SetAside(reason)) => columns! { state: "set_aside", reason: reason },
            Some(Outcome::Left(_)) | None => Vec::new(),
        });
        self.update_if_still_held(changes, claim).await
    }

    async fn update_if_still_held(&self, changes: Columns<'_>, claim: &Claim) -> Result<()> {
        let text = "UPDATE log_files SET ? WHERE stem = ? AND generation = ?";
        self.store
            .run(sql!(text, sql::assignments(changes), claim.file.stem(), claim.generation))
            .await
            .map(drop)
    }

    /// Counts cover the files finished from `since` on.
    pub async fn status(&self, since: Millis) -> Result<Status> {
        let mut status = Status::default();
        let add = |row: &Row| {
            status.files_counted += 1;
            row.json(0).map(|counts| status.lines.add(&counts))
        };
        sql!("SELECT line_counts FROM log_files WHERE state = 'counted' AND updated_at >= ?", since)
            .each(&self.store, add)
            .await?;
        status.files_unfinished =
            sql!("SELECT COUNT(*) FROM log_files WHERE state = 'begun'").number(&self.store).await? as u64;
        let set_aside = sql!(
            "SELECT * FROM log_files WHERE state = 'set_aside' ORDER BY updated_at DESC LIMIT ?",
            MOST_LISTED
        );
        status.set_aside = set_aside
            .all(&self.store, |row| {
                Ok(SetAside { location: row.get("location")?, reason: row.get("reason")? })
            })
            .await?;
        Ok(status)
    }

    pub async fn forget_counted_before(&self, time: Millis) -> Result<()> {
        self.store
            .run(sql!("DELETE FROM log_files WHERE state = 'counted' AND updated_at < ?", time))
            .await
            .map(drop)
    }
}
