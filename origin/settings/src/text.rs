use std::path::Path;

use anyhow::{Result, ensure};

/// Reads UTF-8, or UTF-16 with a byte-order mark.
pub fn read_text(file: &Path) -> Result<String> {
    let bytes = std::fs::read(file)?;
    let (text, _, malformed) = encoding_rs::UTF_8.decode(&bytes);
    ensure!(!malformed, "it is not UTF-8 text; save it as UTF-8");
    Ok(text.into())
}
