//! A value in KV, and the answers that it gives.

use hopline_resolve::{Answer, CachePolicy, Millis, Record, Routing, Visit, resolve};

/// The input is a record. A second line is the visitor's path, query, headers, country and address.
pub fn record(input: &[u8]) {
    let Ok(text) = str::from_utf8(input) else { return };
    let (json, visitor) = text.split_once('\n').unwrap_or((text, ""));
    let Some(record) = Record::from_json(json) else { return };
    let written = record.to_json();
    assert_eq!(Record::from_json(&written).as_ref(), Some(&record));
    assert_eq!(Record::from_json(&written.replacen('{', r#"{"later":1,"#, 1)), None);

    let Record::Link(link) = &record else {
        return assert!(!matches!(resolve(&record, &Visitor(visitor), 0), Answer::Redirect(_)));
    };
    let routing = &link.routing;
    let turning_points = [link.expires_at, routing.starts_at, Some(0)].into_iter().flatten();
    let near = |time: Millis| [-60_000, -1, 0].map(|offset| time.saturating_add(offset));
    for now in turning_points.flat_map(near).chain([Millis::MIN, Millis::MAX]) {
        let has_ended = link.expires_at.is_some_and(|end| now >= end);
        let is_live = !has_ended && routing.starts_at.is_none_or(|start| now >= start);
        let Answer::Redirect(redirect) = resolve(&record, &Visitor(visitor), now) else {
            assert!(!is_live);
            continue;
        };
        assert!(crate::fits_a_header(&redirect.location));
        if redirect.is_fallback() {
            assert!(has_ended && routing.expired_url.as_deref() == Some(&redirect.location));
        } else {
            assert!(is_live && Routing::STATUSES.contains(&redirect.status));
            let is_stored = routing.urls().chain([&link.destination]).any(|url| *url == redirect.location);
            assert!(is_stored || routing.forward_path || routing.forward_query);
        }
        if let CachePolicy::Public { max_age_seconds } = redirect.cache {
            assert!(is_live && routing.rules.is_empty() && routing.split.is_empty());
            let stale_at = i128::from(now) + i128::from(max_age_seconds) * 1_000;
            assert!(link.expires_at.is_none_or(|end| stale_at <= end.into()));
        }
    }
}

struct Visitor<'a>(&'a str);

impl Visit for Visitor<'_> {
    fn path(&self) -> &str {
        self.0
    }

    fn query(&self) -> &str {
        self.0
    }

    fn header(&self, _: &'static str) -> String {
        self.0.into()
    }

    fn country(&self) -> String {
        self.0.into()
    }

    fn address(&self) -> String {
        self.0.into()
    }
}
