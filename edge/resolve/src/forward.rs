//! Splices the visitor's path and query into a destination, raw. Nothing is parsed and rebuilt.

use std::borrow::Cow;

use percent_encoding::{AsciiSet, CONTROLS, percent_decode_str, utf8_percent_encode};

/// What a header cannot carry, and what would end the part that it is spliced into.
const UNSAFE_IN_QUERY: &AsciiSet = &CONTROLS.add(b' ').add(b'#');
const UNSAFE_IN_PATH: &AsciiSet = &UNSAFE_IN_QUERY.add(b'?');

/// `path` is the visit's whole path. Pass an empty `path` or `query` to leave that part out.
pub fn forward<'a>(destination: &'a str, path: &str, query: &str) -> Cow<'a, str> {
    let rest = path.splitn(3, '/').nth(2).unwrap_or_default();
    if rest.is_empty() && query.is_empty() {
        return destination.into();
    }
    let (before_fragment, fragment) =
        destination.split_at(destination.find('#').unwrap_or(destination.len()));
    let (base, own_query) =
        before_fragment.split_at(before_fragment.find('?').unwrap_or(before_fragment.len()));
    let mut location = base.to_owned();
    // With no host before it, the visitor's path could become one.
    if base.split_once("://").is_some_and(|(_, host)| !host.is_empty() && !host.starts_with('/')) {
        append_path(&mut location, rest);
    }
    location += own_query;
    append_query(&mut location, own_query, query);
    (location + fragment).into()
}

fn append_path(location: &mut String, rest: &str) {
    let length = location.len();
    for segment in rest.split(['/', '\\']).filter(|segment| !segment.is_empty() && !climbs(segment)) {
        if !location.ends_with('/') {
            location.push('/');
        }
        location.extend(utf8_percent_encode(segment, UNSAFE_IN_PATH));
    }
    if location.len() > length && rest.ends_with('/') {
        location.push('/');
    }
}

/// Also in the spellings that some servers decode first, such as `%2e%2e`, `..%2f` and `..;`.
fn climbs(segment: &str) -> bool {
    let decoded: Vec<u8> = percent_decode_str(segment).collect();
    decoded.split(|byte| b"/\\;".contains(byte)).any(|part| part == b"." || part == b"..")
}

fn append_query(location: &mut String, own_query: &str, query: &str) {
    let own_pairs = own_query.get(1..).unwrap_or_default().split('&').filter(|pair| !pair.is_empty());
    let own_keys: Vec<_> = own_pairs.map(key_of).collect();
    let mut separator = match own_query {
        "" => "?",
        own if own.ends_with(['?', '&']) => "",
        _ => "&",
    };
    // Some servers split at `;` too.
    let repeats_a_key = |pair: &str| pair.split(';').any(|part| own_keys.contains(&key_of(part)));
    for pair in query.split('&').filter(|pair| !pair.is_empty() && !repeats_a_key(pair)) {
        *location += std::mem::replace(&mut separator, "&");
        location.extend(utf8_percent_encode(pair, UNSAFE_IN_QUERY));
    }
}

/// As the destination's server will read it.
fn key_of(pair: &str) -> Vec<u8> {
    percent_decode_str(&pair.split('=').next().unwrap_or_default().replace('+', " ")).collect()
}
