//! CSV with any separator. A list of URLs is a table with one column.

use std::io::Read;
use std::rc::Rc;
use std::sync::Arc;

use super::layout::{NO_SEPARATOR, Table, parser, unpadded};
use super::text::Text;
use super::{Row, Take};
use crate::formula;
use crate::http::Problem;
use crate::transfer::unreadable;

pub fn read(text: Text<impl Read>, table: Box<Table>, take: Take) -> Result<(), Problem> {
    let Table { separator, rows_to_skip, columns } = *table;
    let (position, columns) = (Rc::clone(&text.position), Arc::new(columns));
    let (mut reader, mut record) = (parser(separator).from_reader(text), csv::StringRecord::new());
    let mut seen = 0;
    while reader.read_record(&mut record).map_err(|error| refusal(&error, position.line()))? {
        position.end_row();
        seen += 1;
        let breaks = line_breaks(record.as_slice());
        let line = position.line().saturating_sub(breaks).max(1);
        if breaks > 0 && record.iter().any(|cell| holds_a_row(cell, separator, columns.names.len())) {
            return Err(unreadable(format!(
                "A quote near line {line} is left open, and takes in the rows below it. Close or remove it."
            )));
        }
        let row = Row::new(line, &columns, record.iter().map(|cell| formula::unguarded(unpadded(cell))));
        let is_comment = separator == NO_SEPARATOR && row.cell(0).starts_with('#');
        // Files that were joined end to end have their header again.
        let is_header = row.cells().map(|cell| cell.trim_start_matches('\u{FEFF}')).eq(&columns.names);
        if seen > rows_to_skip && !row.text.is_empty() && !is_comment && !is_header {
            take(row)?;
        }
    }
    Ok(())
}

fn line_breaks(text: &str) -> u64 {
    match text.bytes().filter(|byte| matches!(byte, b'\n' | b'\r')).count() {
        0 => 0,
        ends => (ends - text.matches("\r\n").count()) as u64,
    }
}

fn holds_a_row(cell: &str, separator: u8, columns: usize) -> bool {
    let is_row = |line: &str| {
        line.contains(['/', '.'])
            && line.split(char::from(separator)).count() >= columns
            && (columns == 1 || line.contains("://"))
    };
    cell.split(['\n', '\r']).skip(1).any(is_row)
}

fn refusal(error: &csv::Error, line: u64) -> Problem {
    match error.kind() {
        csv::ErrorKind::Utf8 { .. } => {
            let detail = format!(
                "Line {line} is not UTF-8. Name the file's encoding, such as --encoding windows-1252."
            );
            Problem::invalid("invalid_encoding", "encoding", detail)
        }
        _ => unreadable(format!("Cannot read line {line}: {error}")),
    }
}
