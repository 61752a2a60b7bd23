//! Rows that failed, as a CSV file that can be fixed and imported again.

use std::fs::File;
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use serde::Serialize;

use super::read::Row;
use super::unreadable;
use crate::formula;
use crate::http::Problem;

const OWN_COLUMNS: [&str; 2] = ["line", "reason"];
const SHOWN: usize = 10;

#[derive(Clone, Debug, Serialize)]
pub struct Rejection {
    pub line: u64,
    pub reason: String,
}

pub struct Rejects<'a> {
    path: &'a Path,
    /// The file's own, without those that an earlier rejection added.
    names: Vec<&'a String>,
    /// Made for the first row.
    writer: Option<csv::Writer<File>>,
    pub count: u64,
    pub first: Vec<Rejection>,
}

impl<'a> Rejects<'a> {
    pub fn new(path: &'a Path, source: &Path, names: &'a [String]) -> Result<Self, Problem> {
        if path.canonicalize().is_ok_and(|path| source.canonicalize().is_ok_and(|source| path == source)) {
            return Err(unreadable(
                "The rejected rows would overwrite the file itself. Name another with --rejects.",
            ));
        }
        let names = names.strip_prefix(&OWN_COLUMNS.map(String::from)).unwrap_or(names).iter().collect();
        Ok(Self { path, names, writer: None, count: 0, first: Vec::new() })
    }

    /// Takes the reasons for some rows of a window, by their places in it.
    pub fn add(&mut self, window: &[Row], mut reasons: Vec<(usize, String)>) -> Result<(), Problem> {
        reasons.sort_by_key(|(place, _)| (window[*place].line, *place));
        for of_one_row in reasons.chunk_by(|(a, _), (b, _)| a == b) {
            let row = &window[of_one_row[0].0];
            let reason = of_one_row.iter().map(|(_, reason)| reason.as_str()).collect::<Vec<_>>().join(" ");
            self.write(row, &reason).map_err(|error| self.failure(error))?;
            self.count += 1;
            if self.first.len() < SHOWN {
                self.first.push(Rejection { line: row.line, reason });
            }
        }
        self.writer.as_mut().map_or(Ok(()), csv::Writer::flush).map_err(|error| self.failure(error.into()))
    }

    fn write(&mut self, row: &Row, reason: &str) -> csv::Result<()> {
        let writer = match &mut self.writer {
            Some(writer) => writer,
            unopened => {
                // Rows may hold passwords.
                let file =
                    File::options().write(true).create(true).truncate(true).mode(0o600).open(self.path)?;
                let writer = unopened.insert(csv::WriterBuilder::new().flexible(true).from_writer(file));
                write_cells(
                    writer,
                    OWN_COLUMNS.into_iter().chain(self.names.iter().map(|name| name.as_str())),
                )?;
                writer
            }
        };
        let own = &row.columns.names;
        // Each of the row's cells is used once, since a name may stand twice in a header.
        let mut places: Vec<_> = (0..own.len()).collect();
        let named = self.names.iter().map(|name| {
            places
                .iter()
                .position(|place| own[*place] == **name)
                .map_or("", |found| row.cell(places.remove(found)))
        });
        write_cells(
            writer,
            [&row.line.to_string(), reason].into_iter().chain(named).chain(row.cells().skip(own.len())),
        )
    }

    fn failure(&self, error: csv::Error) -> Problem {
        Problem::later(format!(
            "Cannot write the rejected rows to {}: {error}. Name another file with --rejects, and run it again.",
            self.path.display()
        ))
    }
}

fn write_cells<'a>(writer: &mut csv::Writer<File>, cells: impl Iterator<Item = &'a str>) -> csv::Result<()> {
    writer.write_record(cells.map(|cell| formula::guarded(cell).into_owned()))
}
