//! Values as people and other programs write them.

use percent_encoding::percent_decode_str;
use serde_json::Value;

/// How databases and spreadsheets write that there is no value.
pub fn is_absent(cell: &str) -> bool {
    ["null", "\\N", "n/a", "#n/a", "na", "none", "never", "-", "–", "—", "[]", "{}"]
        .iter()
        .any(|word| word.eq_ignore_ascii_case(cell))
}

pub fn flag(cell: &str) -> Option<bool> {
    match cell.to_lowercase().as_str() {
        "true" | "yes" | "y" | "t" | "1" | "on" | "wahr" | "vrai" | "verdadero" => Some(true),
        "false" | "no" | "n" | "f" | "0" | "off" | "falsch" | "faux" | "falso" => Some(false),
        _ => None,
    }
}

/// A count has no fraction, so a mark before three digits groups thousands in any language.
pub fn count(cell: &str) -> Option<u32> {
    if let Ok(plain) = cell.parse() {
        return Some(plain);
    }
    if cell.contains(['E', 'e']) {
        let number: f64 = cell.replace(',', ".").parse().ok()?;
        return number.to_string().parse().ok();
    }
    let is_nought = |fraction: &str| fraction.len() != 3 && fraction.bytes().all(|digit| digit == b'0');
    let whole = cell
        .rsplit_once(['.', ','])
        .filter(|(_, fraction)| is_nought(fraction))
        .map_or(cell, |(whole, _)| whole);
    let groups: Vec<_> = whole.split([',', '.', ' ', '\'', '’', '\u{A0}', '\u{202F}']).collect();
    // India groups by two above the first thousand.
    let is_grouped = match &groups[1..] {
        [] => true,
        [middle @ .., last] => last.len() == 3 && middle.iter().all(|group| matches!(group.len(), 2 | 3)),
    };
    groups.concat().parse().ok().filter(|_| is_grouped)
}

/// A JSON array, or text joined by bars or else by commas.
pub fn list(cell: &str) -> Vec<String> {
    let text_of = |item: Value| match item.get("name").unwrap_or(&item) {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    if let Some(items) =
        cell.starts_with('[').then(|| serde_json::from_str::<Vec<Value>>(cell).ok()).flatten()
    {
        return items.into_iter().map(text_of).collect();
    }
    let items = cell.split(if cell.contains('|') { '|' } else { ',' });
    items.map(str::trim).filter(|item| !item.is_empty()).map(Into::into).collect()
}

/// The inverse of [`list`].
pub fn joined(items: &[String]) -> String {
    let text = items.join(", ");
    if list(&text) == items && !is_absent(&text) { text } else { Value::from(items).to_string() }
}

/// The host, if there is one, and the code of a short link with or without a scheme, or of a bare code.
pub fn short_link(cell: &str) -> (Option<String>, String) {
    let address = cell.split_once("://").map(|(_, address)| address);
    let is_host = |start: &str| address.is_some() || start.contains(['.', ':']);
    let (host, path) = match (address.unwrap_or(cell).split_once('/'), address) {
        (Some((start, path)), _) if is_host(start) => (Some(host(start)), path),
        (None, Some(start)) => (Some(host(start)), ""),
        _ => return (None, cell.trim_matches('/').into()),
    };
    let path = path.split(['?', '#']).next().unwrap_or_default().trim_matches('/');
    (host, percent_decode_str(path).decode_utf8().unwrap_or(path.into()).into())
}

pub fn host(cell: &str) -> String {
    let address = cell.split_once("://").map_or(cell, |(_, address)| address);
    hopline_resolve::hostname(address.trim_end_matches('/')).into()
}

/// What a spreadsheet makes of a long code of digits, such as 1.23E+11.
pub fn is_rounded_number(code: &str) -> bool {
    code.contains("E+") && code.replace(',', ".").parse::<f64>().is_ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn counts_are_read_in_any_grouping_and_fractions_are_not() {
        for cell in ["1234", "1,234", "1.234", "1 234", "1'234", "1234.0", "1.234,00", "1.234E+03"] {
            assert_eq!(count(cell), Some(1234), "{cell}");
        }
        for cell in ["1.5", "12,34", "-1", "1.2K", "99999999999"] {
            assert_eq!(count(cell), None, "{cell}");
        }
    }

    proptest::proptest! {
        #![proptest_config(proptest::test_runner::Config {
            rng_seed: proptest::test_runner::RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn any_tags_come_back(tags in proptest::collection::vec(r#"[a,|\[\]"-]{1,4}"#, 0..4)) {
            assert_eq!(list(&joined(&tags)), tags);
        }
    }
}
