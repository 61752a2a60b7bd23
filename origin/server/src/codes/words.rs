//! Words that a code must not be, or hold.

use std::collections::HashSet;
use std::sync::LazyLock;

/// Routes, present and likely, and names that a visitor would take for the site's own pages.
const RESERVED: [&str; 16] = [
    "-",
    "admin",
    "api",
    "assets",
    "cdn-cgi",
    "dashboard",
    "health",
    "log-in",
    "login",
    "logout",
    "metrics",
    "sign-in",
    "sign-up",
    "signin",
    "signup",
    "static",
];

const SHORTEST_OFFENSIVE: usize = 3;

/// In lower case, with the spellings that use digits, in several languages.
static OFFENSIVE: LazyLock<HashSet<String>> = LazyLock::new(sqids::default_blocklist);

pub fn is_reserved(code: &str) -> bool {
    RESERVED.iter().any(|word| word.eq_ignore_ascii_case(code))
}

pub fn is_offensive(ascii_code: &str) -> bool {
    let code = ascii_code.to_ascii_lowercase();
    (0..code.len()).any(|start| {
        (start + SHORTEST_OFFENSIVE..=code.len()).any(|end| OFFENSIVE.contains(&code[start..end]))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn offensive_words_are_found_anywhere_in_any_case() {
        assert!(is_offensive("x9ShiTq") && is_offensive("Qp7sh1t"));
        assert!(!is_offensive("Qp7Zk2m"));
    }
}
