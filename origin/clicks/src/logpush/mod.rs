//! Reads Logpush's `http_requests` files. Nothing here knows where they come from or where counts go.

mod digest;
mod line;
mod lines;
mod tally;

pub use digest::{Digest, FileError, LineCounts, Parser};
pub use line::Dropped;

/// Logpush's own checks of a destination, which hold no logs.
pub fn is_probe(name: &str) -> bool {
    name.starts_with("ownership-challenge") || name.starts_with("test.txt")
}
