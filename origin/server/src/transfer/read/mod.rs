//! From a file in any format to rows of text.

mod json;
mod layout;
mod table;
mod text;

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use encoding_rs::Encoding;
use encoding_rs_io::DecodeReaderBytesBuilder;

use self::layout::Layout;
pub use self::layout::no_destination;
use self::text::Text;
use super::columns::{Columns, Field, Mapping};
use super::{ImportOptions, excerpt, unreadable};
use crate::http::Problem;

/// The header must lie within this much of the start.
const HEAD_BYTES: u64 = 64 * 1024;

type Take<'a> = &'a mut dyn FnMut(Row) -> Result<(), Problem>;

/// Compact, since many wait in memory to be sorted.
pub struct Row {
    pub line: u64,
    pub columns: Arc<Columns>,
    text: Box<str>,
    ends: Box<[u32]>,
}

impl Row {
    fn new<'a>(line: u64, columns: &Arc<Columns>, cells: impl IntoIterator<Item = &'a str>) -> Self {
        let mut text = String::new();
        let add = |cell: &str| {
            text += cell.trim();
            text.len() as u32
        };
        let ends = cells.into_iter().map(add).collect();
        Self { line, columns: Arc::clone(columns), text: text.as_str().into(), ends }
    }

    pub fn cell(&self, place: usize) -> &str {
        let start = place.checked_sub(1).and_then(|before| self.ends.get(before)).map_or(0, |end| *end);
        self.ends.get(place).map_or("", |end| &self.text[start as usize..*end as usize])
    }

    pub fn cells(&self) -> impl Iterator<Item = &str> {
        (0..self.ends.len()).map(|place| self.cell(place))
    }

    /// The cells that give this field and are not empty, best first.
    pub fn all(&self, field: Field) -> impl Iterator<Item = &str> {
        self.columns.places(field).iter().map(|place| self.cell(*place)).filter(|cell| !cell.is_empty())
    }

    pub fn get(&self, field: Field) -> Option<&str> {
        self.all(field).next()
    }

    /// Why its cells cannot be trusted to lie under their names.
    pub fn fault(&self) -> Option<String> {
        let named = self.columns.names.iter().rposition(|name| !name.is_empty()).map_or(0, |last| last + 1);
        let has_more = (named..self.ends.len()).any(|place| !self.cell(place).is_empty());
        let too_many =
            "The row has more cells than the header. Put quotes around a cell that holds the separator.";
        self.columns.fault.clone().or_else(|| has_more.then(|| too_many.into()))
    }

    pub fn bytes(&self) -> usize {
        size_of::<Self>() + self.text.len() + size_of_val(&*self.ends)
    }
}

#[derive(Clone)]
pub struct Source {
    path: PathBuf,
    encoding: Option<&'static Encoding>,
    pub mapping: Mapping,
}

impl Source {
    pub fn new(path: &Path, options: &ImportOptions) -> Result<Self, Problem> {
        let named = |name: &String| {
            Encoding::for_label_no_replacement(name.as_bytes()).ok_or_else(|| {
                let detail =
                    format!("`{}` is not an encoding, such as windows-1252 or utf-16le.", excerpt(name));
                Problem::invalid("invalid_encoding", "encoding", detail)
            })
        };
        let encoding = options.encoding.as_ref().map(named).transpose()?;
        Ok(Self { path: path.into(), encoding, mapping: Mapping::parse(&options.map)? })
    }

    /// Blocks until `take` has had every row.
    pub fn read(&self, take: Take) -> Result<(), Problem> {
        let cannot_read = |error| unreadable(format!("Cannot read {}: {error}.", self.path.display()));
        if !self.path.metadata().map_err(cannot_read)?.is_file() {
            return Err(unreadable(format!(
                "{} is not a file. An import reads it twice, so a pipe will not do.",
                self.path.display()
            )));
        }
        let mut decoded = DecodeReaderBytesBuilder::new()
            .encoding(self.encoding)
            .bom_override(true)
            .utf8_passthru(true)
            .strip_bom(true)
            .build(File::open(&self.path).map_err(cannot_read)?);
        let mut head = Vec::new();
        decoded.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(cannot_read)?;
        let layout = Layout::of(&String::from_utf8_lossy(&head), &self.mapping).map_err(unreadable)?;
        let text = Text::new(Cursor::new(head).chain(decoded));
        match layout {
            Layout::Json => json::read(text, &self.mapping, take),
            Layout::Table(table) => table::read(text, table, take),
        }
    }
}
