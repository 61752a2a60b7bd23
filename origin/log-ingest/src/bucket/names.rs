//! What the names in a bucket say about time. Logpush writes `YYYYMMDD/START_END_HASH.log.gz`, or the
//! same without the folder.

use std::ops::Range;

use hopline_resolve::Millis;
use jiff::Timestamp;
use jiff::civil::{Date, DateTime};
use jiff::tz::Offset;

/// A folder's date may be in any zone, and a file may run past midnight.
const DATE_SLACK: Millis = 24 * 3_600_000;
/// Sorts after every name that starts with a date.
const AFTER_ALL_DATES: &str = "21";

/// If a listing that has reached `name` can skip ahead, the name to go on after.
pub fn skip_to(name: &str, span: &Range<Millis>) -> Option<String> {
    let day = date_of(name)?;
    let day_at =
        |time| Timestamp::from_millisecond(time).ok().map(|time| time.strftime("%Y%m%d").to_string());
    match (day_at(span.start - DATE_SLACK), day_at(span.end.saturating_add(DATE_SLACK))) {
        (Some(first), _) if day < first.as_str() => Some(first),
        (_, Some(last)) if day > last.as_str() => Some(AFTER_ALL_DATES.into()),
        _ => None,
    }
}

fn date_of(name: &str) -> Option<&str> {
    let (day, rest) = name.split_at_checked(8)?;
    let is_date = day.starts_with("20") && day.bytes().all(|byte| byte.is_ascii_digit());
    (is_date && !rest.starts_with(|c: char| c.is_ascii_digit()) && Date::strptime("%Y%m%d", day).is_ok())
        .then_some(day)
}

/// Judges by the times in the name, or else by when the file was written.
pub fn overlaps(name: &str, written: Millis, span: &Range<Millis>) -> bool {
    let mut stamps = name.split('_').map(|part| {
        let time = DateTime::strptime("%Y%m%dT%H%M%SZ", part).ok()?;
        Some(Offset::UTC.to_timestamp(time).ok()?.as_millisecond())
    });
    let (start, end) = stamps.next().flatten().zip(stamps.next().flatten()).unwrap_or((written, written));
    start < span.end && end >= span.start
}

#[cfg(test)]
mod tests {
    use super::*;

    fn span() -> Range<Millis> {
        let at = |text: &str| text.parse::<Timestamp>().unwrap().as_millisecond();
        at("2030-03-10T12:00:00Z")..at("2030-03-11T12:00:00Z")
    }

    #[test]
    fn only_dated_names_outside_the_span_are_skipped() {
        for (name, expected) in [
            ("20290101/", Some("20300309")),
            ("20300308T235900Z_20300309T000000Z_ab.log.gz", Some("20300309")),
            ("20300309/", None),
            ("20300312/", None),
            ("20300313/", Some("21")),
            ("2029-01-01/", None),
            ("2029010112345.log", None),
            ("logs/", None),
        ] {
            assert_eq!(skip_to(name, &span()).as_deref(), expected, "{name}");
        }
    }

    #[test]
    fn a_name_outranks_the_time_of_writing() {
        assert!(overlaps("20300310T115950Z_20300310T120020Z_ab.log.gz", 0, &span()));
        assert!(!overlaps("20300311T120000Z_20300311T120030Z_ab.log.gz", span().start, &span()));
        assert!(overlaps("other.log", span().start, &span()) && !overlaps("other.log", 0, &span()));
    }
}
