//! The span that stats cover, cut into buckets in the asker's time zone.

use std::ops::Range;

use hopline_resolve::Millis;
use jiff::civil::Date;
use jiff::tz::TimeZone;
use jiff::{Timestamp, ZonedDateTime};
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::QUARTER_MINUTES;
use crate::{DAY_MINUTES, MINUTE, Minute, minute_of};

const MOST_BUCKETS: Minute = 50_000;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
#[serde(rename_all = "lowercase")]
pub enum Interval {
    Minute,
    Hour,
    #[default]
    Day,
}

#[derive(Clone, Debug)]
pub struct Period {
    minutes: Range<Minute>,
    interval: Interval,
    zone: TimeZone,
    /// With no start given, the series begins here or at the first click, whichever is earlier.
    latest_start: Option<Minute>,
}

/// The parameter at fault, and what to change.
type Refusal = (&'static str, String);

impl Period {
    /// `from` and `to` are RFC 3339 times or dates; a date in `to` includes that day.
    pub fn parse(
        [from, to, zone]: [Option<&str>; 3],
        interval: Interval,
        exists_since: Millis,
        now: Millis,
    ) -> Result<Self, Refusal> {
        let zone = zone.map_or(Ok(TimeZone::UTC), |name| {
            // An unencoded `+`, as in Etc/GMT+3, arrives as a space.
            TimeZone::get(&name.replace(' ', "+"))
                .map_err(|_| ("tz", format!("`{name}` is not an IANA time zone, such as Europe/Berlin.")))
        })?;
        let millis = |name, text: Option<&str>, day_meant| {
            let time = text.map(|text| moment(text, &zone, day_meant)).transpose();
            time.map(|time| time.map(Timestamp::as_millisecond)).map_err(|detail| (name, detail))
        };
        let (from, to) = (millis("from", from, Ok)?, millis("to", to, Date::tomorrow)?);
        if from.zip(to).is_some_and(|(from, to)| from >= to) {
            return Err(("from", "`from` must be before `to`.".into()));
        }
        let end = minute_of(to.map_or(now + 1, |to| to.min(now + 1)) + MINUTE - 1).max(0);
        let (step, default_span) = match interval {
            Interval::Minute => (1, DAY_MINUTES),
            Interval::Hour => (60, 31 * DAY_MINUTES),
            Interval::Day => (DAY_MINUTES, end),
        };
        let start = from.map_or(end - default_span, minute_of).clamp(0, end);
        if (end - start) / step > MOST_BUCKETS {
            return Err((
                "interval",
                format!("That is over {MOST_BUCKETS} buckets. Use a longer interval or a shorter range."),
            ));
        }
        let latest_start = from.is_none().then(|| minute_of(exists_since));
        Ok(Self { minutes: start..end, interval, zone, latest_start })
    }

    pub fn minutes(&self) -> Range<Minute> {
        self.minutes.clone()
    }

    pub fn interval(&self) -> Interval {
        self.interval
    }

    /// Whether some bucket ends within a quarter of an hour.
    pub(super) fn needs_minutes(&self) -> bool {
        let last = self.zoned((self.minutes.end) * MINUTE);
        self.interval == Interval::Minute || Minute::from(last.offset().seconds() / 60) % QUARTER_MINUTES != 0
    }

    /// Drops the empty time before anything existed, unless it was asked for.
    pub(super) fn starting_by(mut self, first_click: Option<Minute>) -> Self {
        if let Some(latest) = self.latest_start {
            let first = first_click.map_or(latest, |click| click.min(latest));
            self.minutes.start = self.bucket_start(first).clamp(self.minutes.start, self.minutes.end);
        }
        self
    }

    pub(super) fn bucket_starts(&self) -> impl Iterator<Item = Minute> {
        let first = (!self.minutes.is_empty()).then(|| self.bucket_start(self.minutes.start));
        std::iter::successors(first, |start| Some(self.next_start(*start)))
            .take_while(|start| *start < self.minutes.end)
    }

    pub(super) fn format(&self, time: Millis) -> String {
        let time = self.zoned(time);
        if time.offset().is_zero() {
            time.timestamp().to_string()
        } else {
            time.timestamp().display_with_offset(time.offset()).to_string()
        }
    }

    fn bucket_start(&self, minute: Minute) -> Minute {
        let time = self.zoned(minute * MINUTE);
        match self.interval {
            Interval::Minute => minute,
            Interval::Hour => {
                // Where clocks move by half an hour, the hour begins with that change.
                let change =
                    self.zone.preceding(time.timestamp() + jiff::SignedDuration::from_secs(1)).next();
                let changed_at = change.map_or(0, |change| minute_of(change.timestamp().as_millisecond()));
                changed_at.max(minute - Minute::from(time.minute()))
            }
            Interval::Day => {
                time.start_of_day().map_or(minute, |start| minute_of(start.timestamp().as_millisecond()))
            }
        }
    }

    /// Clock changes make buckets longer or shorter, so this looks ahead until a new one has begun.
    fn next_start(&self, start: Minute) -> Minute {
        let (shortest, stride) = match self.interval {
            Interval::Minute => return start + 1,
            Interval::Hour => (30, 30),
            Interval::Day => (DAY_MINUTES, 6 * 60),
        };
        let mut ahead = start + shortest;
        while self.bucket_start(ahead) <= start {
            ahead += stride;
        }
        self.bucket_start(ahead)
    }

    fn zoned(&self, time: Millis) -> ZonedDateTime {
        Timestamp::from_millisecond(time).unwrap_or_default().to_zoned_datetime(self.zone.clone())
    }
}

/// Reads an RFC 3339 time, or a date as the start of the day that `day_meant` gives for it.
pub fn moment(
    text: &str,
    zone: &TimeZone,
    day_meant: fn(Date) -> Result<Date, jiff::Error>,
) -> Result<Timestamp, String> {
    let time = match Date::strptime("%Y-%m-%d", text) {
        Ok(date) if date.year() == 9999 => Ok(Timestamp::MAX),
        Ok(date) if date.year() > 999 => day_meant(date)
            .and_then(|date| date.to_zoned_datetime(zone.clone()))
            .map(|start| start.timestamp()),
        // In a query, an unencoded `+` before the offset arrives as a space.
        _ => text.parse().or_else(|_| text.replace(' ', "+").parse()),
    };
    let advice = "Give a date such as 2030-01-31, or a time with an offset such as 2030-01-31T12:00:00Z.";
    time.map_err(|_| format!("`{text}` is not a time. {advice}"))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn starts(from: &str, to: &str, zone: &str, interval: Interval) -> Vec<String> {
        let now = "2031-01-01T00:30:00Z".parse::<Timestamp>().unwrap().as_millisecond();
        let period = Period::parse([Some(from), Some(to), Some(zone)], interval, 0, now).unwrap();
        period.bucket_starts().map(|start| period.format(start * MINUTE)).collect()
    }

    #[test]
    fn days_follow_the_clock_changes_of_the_zone() {
        let expected =
            ["2030-03-09T00:00:00-05:00", "2030-03-10T00:00:00-05:00", "2030-03-11T00:00:00-04:00"];
        assert_eq!(starts("2030-03-09", "2030-03-11", "America/New_York", Interval::Day), expected);
        // Here the clocks skip midnight itself.
        assert_eq!(
            starts("2024-09-07", "2024-09-09", "America/Santiago", Interval::Day)[1],
            "2024-09-08T01:00:00-03:00"
        );
        for (day, hours) in [("2030-03-10", 23), ("2030-11-03", 25)] {
            assert_eq!(starts(day, day, "America/New_York", Interval::Hour).len(), hours);
        }
        assert_eq!(starts("2030-01-01", "2030-12-31", "Australia/Lord_Howe", Interval::Day).len(), 365);
    }

    #[test]
    fn hours_start_on_the_local_hour() {
        let hours =
            starts("2030-01-01T00:00:00Z", "2030-01-01T06:30:00 05:45", "Asia/Kathmandu", Interval::Hour);
        assert_eq!(hours, ["2030-01-01T05:00:00+05:45", "2030-01-01T06:00:00+05:45"]);
    }

    #[test]
    fn a_half_hour_clock_change_starts_a_bucket() {
        let hours = starts("2026-10-04", "2026-10-04", "Australia/Lord_Howe", Interval::Hour);
        assert_eq!(hours[2..4], ["2026-10-04T02:30:00+11:00", "2026-10-04T03:00:00+11:00"]);
    }

    #[test]
    fn no_bucket_is_in_the_future() {
        assert_eq!(
            starts("2030-12-31", "2040-01-01", "UTC", Interval::Day),
            ["2030-12-31T00:00:00Z", "2031-01-01T00:00:00Z"]
        );
        assert!(starts("2035-01-01", "9999-12-31", "UTC", Interval::Minute).is_empty());
    }
}
