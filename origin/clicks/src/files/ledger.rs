//! What has become of each log file. Files come late and in any order, so no high-water mark would do.

use std::collections::HashMap;
use std::fs::File;
use std::io;
use std::path::Path;

use hopline_resolve::Millis;
use hopline_store::sql::{self, Query};
use hopline_store::{Store, now};
use serde::Serialize;
use sqlx::types::Json;
use xxhash_rust::xxh3::Xxh3;

use super::Outcome;
use crate::Result;
use crate::logpush::LineCounts;

const LEASE: Millis = 6_000;
const MOST_LISTED: u32 = 1_000;

#[derive(Clone, Debug, PartialEq, Eq, sqlx::FromRow)]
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

#[derive(Clone, Copy, Debug, PartialEq, Eq, sqlx::Type)]
#[sqlx(rename_all = "snake_case")]
enum State {
    Begun,
    Counted,
    SetAside,
}

#[derive(sqlx::FromRow)]
struct Entry {
    #[sqlx(flatten)]
    file: LogFile,
    state: State,
    generation: i64,
    leased_until: Millis,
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

#[derive(Debug, Serialize, sqlx::FromRow)]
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
            let mut query = Query::new("SELECT * FROM log_files WHERE");
            sql::push_in(&mut query, "stem", chunk, |mut row, file| {
                row.push_bind(file.stem());
            });
            let found: Vec<Entry> = query.build_query_as().fetch_all(self.store.readers()).await?;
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
        let query = sqlx::query_as("SELECT * FROM log_files WHERE state IN ('begun', 'set_aside')");
        Ok(query.fetch_all(self.store.readers()).await?)
    }

    pub(super) async fn claim(&self, file: &LogFile, redo: Redo) -> Result<Result<Claim, Standing>> {
        let mut write = self.store.write().await?;
        let query = sqlx::query_as("SELECT * FROM log_files WHERE stem = ?").bind(file.stem());
        let entry: Option<Entry> = query.fetch_optional(write.connection()).await?;
        let now = now();
        match standing(file, entry.as_ref(), redo, now) {
            Standing::Due => {}
            standing => return Ok(Err(standing)),
        }
        // From the clock, so that generations keep rising after an entry is pruned or the store restored.
        let generation = entry.as_ref().map_or(now, |entry| now.max(entry.generation + 1));
        sqlx::query(
            "REPLACE INTO log_files
                 (stem, name, location, fingerprint, state, generation, leased_until, lines, updated_at)
             VALUES (?, ?, ?, ?, 'begun', ?, ?, '{}', ?)",
        )
        .bind(file.stem())
        .bind(&file.name)
        .bind(&file.location)
        .bind(&file.fingerprint)
        .bind(generation)
        .bind(now + LEASE)
        .bind(now)
        .execute(write.connection())
        .await?;
        write.commit().await?;
        Ok(Ok(Claim { file: file.clone(), generation, replaces: entry.is_some() || redo != Redo::Nothing }))
    }

    pub(super) async fn renew(&self, claim: &Claim) -> Result<()> {
        let mut query = Query::new("UPDATE log_files SET leased_until = ");
        query.push_bind(now() + LEASE);
        self.update_if_still_held(query, claim).await
    }

    /// With no outcome, only frees the file.
    pub(super) async fn finish(&self, claim: &Claim, outcome: Option<&Outcome>) -> Result<()> {
        let mut query = Query::new("UPDATE log_files SET leased_until = 0, updated_at = ");
        query.push_bind(now());
        match outcome {
            Some(Outcome::Counted(lines)) => {
                query.push(", state = 'counted', lines = ").push_bind(Json(lines))
            }
            Some(Outcome::SetAside(reason)) => {
                query.push(", state = 'set_aside', reason = ").push_bind(reason)
            }
            Some(Outcome::Left(_)) | None => &mut query,
        };
        self.update_if_still_held(query, claim).await
    }

    async fn update_if_still_held(&self, mut query: Query, claim: &Claim) -> Result<()> {
        query
            .push(" WHERE stem = ")
            .push_bind(claim.file.stem())
            .push(" AND generation = ")
            .push_bind(claim.generation);
        let mut write = self.store.write().await?;
        query.build().execute(write.connection()).await?;
        write.commit().await
    }

    /// Counts cover the files finished from `since` on.
    pub async fn status(&self, since: Millis) -> Result<Status> {
        let readers = self.store.readers();
        let counted =
            sqlx::query_scalar("SELECT lines FROM log_files WHERE state = 'counted' AND updated_at >= ?");
        let counted: Vec<Json<LineCounts>> = counted.bind(since).fetch_all(readers).await?;
        let begun = sqlx::query_scalar("SELECT COUNT(*) FROM log_files WHERE state = 'begun'");
        let set_aside = sqlx::query_as(
            "SELECT * FROM log_files WHERE state = 'set_aside' ORDER BY updated_at DESC LIMIT ?",
        );
        let mut lines = LineCounts::default();
        counted.iter().for_each(|counts| lines.add(counts));
        Ok(Status {
            files_counted: counted.len() as u64,
            files_unfinished: begun.fetch_one(readers).await?,
            lines,
            set_aside: set_aside.bind(MOST_LISTED).fetch_all(readers).await?,
        })
    }

    pub async fn forget_counted_before(&self, time: Millis) -> Result<()> {
        let mut write = self.store.write().await?;
        let query = sqlx::query("DELETE FROM log_files WHERE state = 'counted' AND updated_at < ?");
        query.bind(time).execute(write.connection()).await?;
        write.commit().await
    }
}
