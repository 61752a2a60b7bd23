//! Moving links in and out.
//!
//! A file is read twice. The first reading, in `survey`, settles what must hold for the whole file before
//! anything is written. In the second, a `Row` of text becomes an `Entry` of values, and that a `Candidate`
//! for each of its codes.

mod candidate;
mod cells;
mod check;
mod columns;
mod dates;
mod entry;
mod export;
mod import;
mod options;
mod read;
mod rejects;
mod summary;
mod survey;
mod windows;

pub use check::check;
pub use export::{Format, export};
pub use import::import;
pub use options::{DateOrder, ImportOptions};
pub use summary::Summary;

use crate::http::Problem;

/// What is wrong with the file as a whole.
fn unreadable(detail: impl Into<String>) -> Problem {
    Problem::invalid("invalid_file", "file", detail)
}

/// The start of a user's text, fit to quote on a terminal.
fn excerpt(text: &str) -> String {
    const LONGEST: usize = 80;
    let start: String = text.chars().take(LONGEST).map(|c| if c.is_control() { ' ' } else { c }).collect();
    if text.chars().nth(LONGEST).is_some() { start + "…" } else { start }
}
