//! Reads Logpush's `http_requests` files. Nothing here knows where they come from or where counts go.

mod digest;
mod line;
mod lines;
mod shape;
mod tally;
mod traffic;

pub use digest::{Digest, FileError, LineCounts, Parser};
pub use line::{Dropped, FIELDS};
pub use traffic::EdgeTraffic;

/// Logpush's own checks of a destination, which hold no logs.
pub fn is_probe(name: &str) -> bool {
    name.starts_with("ownership-challenge") || name.starts_with("test.txt")
}

/// Those of [`FIELDS`] that the file's first record lacks.
pub fn absent_fields(file: impl std::io::Read) -> std::io::Result<Vec<&'static str>> {
    let mut lines = lines::Lines::new(file)?;
    while let Some(line) = lines.next()? {
        if let lines::Line::Whole(bytes) | lines::Line::Unterminated(bytes) = line
            && let Ok(serde_json::Value::Object(record)) = serde_json::from_slice(bytes)
        {
            return Ok(FIELDS.into_iter().filter(|field| !record.contains_key(*field)).collect());
        }
    }
    Ok(Vec::new())
}
