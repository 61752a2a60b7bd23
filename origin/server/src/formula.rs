//! A spreadsheet runs a cell that looks like a formula, unless an apostrophe leads it.

use std::borrow::Cow;

/// Apostrophes of the text's own are looked past, so that guarding can always be undone.
fn needs_guard(text: &str) -> bool {
    text.trim_start_matches('\'').starts_with(['=', '+', '-', '@', '\t', '\r'])
}

pub fn guarded(text: &str) -> Cow<'_, str> {
    if needs_guard(text) { format!("'{text}").into() } else { text.into() }
}

pub fn unguarded(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|text| needs_guard(text)).unwrap_or(cell)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn any_text_is_harmless_and_comes_back(text in "['=+@a -]{0,5}") {
            let cell = guarded(&text);
            assert!(!cell.starts_with(['=', '+', '-', '@']));
            assert_eq!(unguarded(&cell), text);
        }
    }
}
