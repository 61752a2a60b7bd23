//! Tells from the start of a file how to read it.

use std::cmp::Reverse;

use crate::transfer::columns::{Columns, Field, Mapping};
use crate::transfer::excerpt;

const SEPARATORS: [u8; 4] = *b",;\t|";
/// No text holds it, so each line is one cell.
pub const NO_SEPARATOR: u8 = 0;
const MOST_ROWS_ABOVE_HEADER: usize = 50;

pub enum Layout {
    Json,
    Table(Box<Table>),
}

pub struct Table {
    pub separator: u8,
    /// The header and what lies above it.
    pub rows_to_skip: usize,
    pub columns: Columns,
}

pub fn parser(separator: u8) -> csv::ReaderBuilder {
    let mut builder = csv::ReaderBuilder::new();
    builder.delimiter(separator).has_headers(false).flexible(true);
    builder
}

impl Layout {
    pub fn of(head: &str, mapping: &Mapping) -> Result<Self, String> {
        if head.contains('\0') {
            return Err(
                "The file is not text. Save a workbook as CSV, unpack an archive, or name the encoding \
                        of UTF-16 with no byte-order mark: --encoding utf-16le."
                    .into(),
            );
        }
        let mut marks = head.chars().filter(|c| !c.is_whitespace());
        match (marks.next(), marks.next()) {
            (None, _) => return Err("The file is empty.".into()),
            (Some('{'), _) | (Some('['), None | Some('{' | '[' | ']' | '"')) => return Ok(Self::Json),
            _ => {}
        }
        let is_json_below =
            lines(head).take(3).any(|line| matches!(line, "{" | "[") || line.starts_with("{\""));
        if is_json_below {
            return Err("The file looks like JSON with other text above it. Remove that text.".into());
        }
        let table = match best_header(head, mapping) {
            Some(table) if table.columns.has(Field::LongUrl) => table,
            Some(table) if !is_list(head) => return Err(no_destination(&table.columns.names)),
            _ => list(head)?,
        };
        table.columns.fault.clone().map_or_else(|| Ok(Self::Table(table.into())), Err)
    }
}

pub fn no_destination(names: &[String]) -> String {
    format!(
        "No column is known to hold the destination, among: {}. Name it with --map COLUMN=longUrl, \
         and the code with --map COLUMN=shortCode. If that is no header, add one.",
        names.iter().take(20).map(|name| excerpt(name)).collect::<Vec<_>>().join(", ")
    )
}

/// The first row with the most names that are understood, under whichever separator gives it.
fn best_header(head: &str, mapping: &Mapping) -> Option<Table> {
    let under = |separator| {
        let rows = parser(separator).from_reader(head.as_bytes()).into_records().map_while(Result::ok);
        rows.take(MOST_ROWS_ABOVE_HEADER + 1).zip(1..).map(move |(row, rows_to_skip)| {
            let names: Vec<String> = row.iter().map(|name| unpadded(name).into()).collect();
            let separator = if names.len() == 1 { NO_SEPARATOR } else { separator };
            Table { separator, rows_to_skip, columns: Columns::new(names, mapping) }
        })
    };
    // A row with an address in it is data, whatever words stand beside that.
    let is_header = |table: &Table| table.columns.names.iter().all(|name| !name.contains("://"));
    SEPARATORS.into_iter().flat_map(under).filter(is_header).min_by_key(
        |Table { columns, rows_to_skip, .. }| {
            (Reverse((columns.has(Field::LongUrl), columns.known(), columns.names.len() > 1)), *rows_to_skip)
        },
    )
}

/// The parser takes a quote that follows a space for text.
pub fn unpadded(cell: &str) -> &str {
    let quoted = cell.strip_prefix(' ').and_then(|rest| rest.trim().strip_prefix('"')?.strip_suffix('"'));
    quoted.unwrap_or(cell).trim()
}

fn lines(head: &str) -> impl Iterator<Item = &str> {
    head.split(['\n', '\r']).map(str::trim).filter(|line| !line.is_empty() && !line.starts_with('#'))
}

fn looks_like_url(line: &str) -> bool {
    let start = line.trim_start_matches('"').split(['/', '?', '#']).next().unwrap_or_default();
    start.contains(['.', ':']) && !start.contains([',', ';', '\t', '|', ' '])
}

fn is_list(head: &str) -> bool {
    let first_line_is_header = lines(head).next().is_some_and(|line| {
        !looks_like_url(line) && SEPARATORS.iter().any(|separator| holds_everywhere(lines(head), *separator))
    });
    !first_line_is_header
        && 2 * lines(head).filter(|line| looks_like_url(line)).count() >= lines(head).count()
}

fn holds_everywhere<'a>(mut lines: impl Iterator<Item = &'a str>, separator: u8) -> bool {
    lines.all(|line| {
        line.contains(char::from(separator))
            && !(line.starts_with('"') && line.ends_with('"') && line.matches('"').count() == 2)
    })
}

fn list(head: &str) -> Result<Table, String> {
    let urls = || lines(head).filter(|line| looks_like_url(line));
    if SEPARATORS.iter().any(|separator| holds_everywhere(urls(), *separator)) {
        return Err(
            "The file has no header, and its lines may hold several columns. Add a first line that names \
                    them, such as longUrl,shortCode, or just longUrl if each line is one address."
                .into(),
        );
    }
    let columns = Columns::new(vec![Field::LongUrl.name().into()], &Mapping::default());
    Ok(Table { separator: NO_SEPARATOR, rows_to_skip: 0, columns })
}
