//! A visit's path, the key that it gives, and what is forwarded of it.

use hopline_resolve::{LinkKey, Route, forward, hostname, is_code, is_origin_route, route};
use url::Url;

const LONGEST_KV_KEY: usize = 512;
const LONGEST_HOST: usize = 253;
const DESTINATIONS: [&str; 6] = [
    "https://example.com",
    "https://example.com:8443/docs/?a=1#top",
    "https://example.com/docs?a+b=1&",
    "https://example.com?#?",
    "app://",
    "mailto:someone@example.com",
];

/// The input is a path and a query. It is also tried as a code, a KV key and a host.
pub fn path(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let (path, query) = text.split_once('?').unwrap_or((text, ""));
    assert_eq!(route(path) == Route::Origin, is_origin_route(path));
    if let Route::Code(code) = route(path) {
        assert!(is_code(&code));
        round_trips(&code);
    }
    if is_code(text) {
        round_trips(text);
    }
    if let Some(key) = LinkKey::from_kv_key(text) {
        assert_eq!(key.kv_key(), text);
    }
    assert!(text.to_ascii_lowercase().starts_with(&*hostname(text)));
    for destination in DESTINATIONS {
        only_adds(destination, &forward(destination, path, query));
    }
}

fn round_trips(code: &str) {
    for domain in [String::new(), "h".repeat(LONGEST_HOST)] {
        let key = LinkKey::new(code, domain);
        assert!(key.kv_key().len() <= LONGEST_KV_KEY && crate::fits_a_header(&key.kv_key()));
        assert_eq!(LinkKey::from_kv_key(&key.kv_key()), Some(key));
    }
    let key = LinkKey::new(code, "");
    for ending in ["", "/more", ")."] {
        assert_eq!(route(&format!("/{}{ending}", key.path_segment())), Route::Code(code.into()));
    }
}

/// As a browser reads the two.
fn only_adds(destination: &str, location: &str) {
    assert!(crate::fits_a_header(location), "{location:?}");
    let (before, after) = (Url::parse(destination).unwrap(), Url::parse(location).unwrap());
    assert_eq!(
        (after.scheme(), after.authority(), after.fragment()),
        (before.scheme(), before.authority(), before.fragment())
    );
    assert!(after.path().starts_with(before.path()), "{location}");
    for (key, value) in before.query_pairs() {
        let values = after.query_pairs().filter(|pair| pair.0 == key).map(|pair| pair.1);
        assert!(values.eq([value]), "{location}");
    }
}
