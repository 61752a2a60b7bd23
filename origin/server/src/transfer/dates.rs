//! Dates as programs and spreadsheets write them.

use hopline_resolve::Millis;
use hopline_store::DAY;
use jiff::Timestamp;
use jiff::civil::{self, Date, Time};
use jiff::tz::{Offset, TimeZone};

use super::DateOrder;

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];
const WEEKDAYS: [&str; 7] = ["monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday"];
/// From the day that spreadsheets count from to the Unix epoch.
const SPREADSHEET_EPOCH_DAYS: f64 = 25_569.0;

/// What a cell says, before the file's order of day and month and its zone are known.
#[derive(Debug)]
pub enum Written {
    Never,
    Instant(Millis),
    Civil { day: Day, time: Time, offset: Option<Offset> },
}

#[derive(Debug)]
pub enum Day {
    Certain(Date),
    /// The date in each order, where there is such a date.
    ByOrder {
        day_first: Option<Date>,
        month_first: Option<Date>,
    },
}

impl Written {
    pub fn read(cell: &str) -> Option<Self> {
        if cell == "0" || cell.starts_with("0000-00-00") {
            return Some(Self::Never);
        }
        if let Ok(crate::time::Time(instant)) = cell.parse() {
            return Some(Self::Instant(instant));
        }
        from_number(cell).or_else(|| from_words(&cell.to_lowercase()))
    }

    /// `None` if there is no such date in that order.
    pub fn resolve(self, order: DateOrder, zone: &TimeZone) -> Option<Option<Millis>> {
        let (day, time, offset) = match self {
            Self::Never => return Some(None),
            Self::Instant(instant) => return Some(Some(instant)),
            Self::Civil { day, time, offset } => (day, time, offset),
        };
        let date = match (day, order) {
            (Day::Certain(date), _) => date,
            (Day::ByOrder { day_first, .. }, DateOrder::DayFirst) => day_first?,
            (Day::ByOrder { month_first, .. }, DateOrder::MonthFirst) => month_first?,
        };
        // Programs write the last day of 9999 for "never", and it lies just past the last time that can be kept.
        let local = date.min(civil::date(9999, 12, 29)).to_datetime(time);
        let instant = offset.map_or_else(|| zone.to_timestamp(local), |offset| offset.to_timestamp(local));
        Some(Some(instant.ok()?.as_millisecond()))
    }
}

fn from_number(cell: &str) -> Option<Written> {
    let number: f64 = cell.replace(',', ".").parse().ok()?;
    let digits =
        cell.split(['.', ',']).next().filter(|whole| whole.bytes().all(|byte| byte.is_ascii_digit()))?;
    let local = |day, time| Written::Civil { day: Day::Certain(day), time, offset: None };
    match digits.len() {
        5 => {
            let seconds = ((number - SPREADSHEET_EPOCH_DAYS) * (DAY / 1_000) as f64).round() as i64;
            let at = Offset::UTC.to_datetime(Timestamp::from_second(seconds).ok()?);
            Some(local(at.date(), at.time()))
        }
        8 => Some(local(cell.parse().ok()?, Time::midnight())),
        9 | 10 if !cell.contains(['e', 'E']) => Some(Written::Instant((number * 1_000.0).round() as Millis)),
        12 | 13 if !cell.contains(['e', 'E']) => Some(Written::Instant(number as Millis)),
        _ => None,
    }
}

fn from_words(text: &str) -> Option<Written> {
    let (date, clock) = match text.find(':') {
        Some(colon) => text.split_at(text[..colon].trim_end_matches(|c: char| c.is_ascii_digit()).len()),
        None => (text, "0:00"),
    };
    let (time, offset) = time_and_offset(clock)?;
    Some(Written::Civil { day: day(date)?, time, offset })
}

fn day(text: &str) -> Option<Day> {
    let (mut numbers, mut month) = (Vec::new(), None);
    for word in
        text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !matches!(*word, "" | "at" | "of"))
    {
        let among = |names: &[&str]| names.iter().position(|name| word.len() >= 3 && name.starts_with(word));
        if let Some(index) = among(&MONTHS) {
            month = Some(index as i16 + 1);
        } else if among(&WEEKDAYS).is_none() {
            let digits =
                ["st", "nd", "rd", "th", "t"].iter().find_map(|end| word.strip_suffix(end)).unwrap_or(word);
            numbers.push((digits.parse::<i16>().ok()?, digits.len()));
        }
    }
    let date = |(year, digits): (i16, usize), month: i16, day: i16| {
        let year = match digits {
            2 if year < 70 => year + 2000,
            2 => year + 1900,
            4 => year,
            _ => return None,
        };
        Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok()
    };
    match (month, &numbers[..]) {
        (Some(month), &[year @ (_, 4), (day, _)] | &[(day, _), year]) => {
            date(year, month, day).map(Day::Certain)
        }
        (None, &[year @ (_, 4), (month, _), (day, _)]) => date(year, month, day).map(Day::Certain),
        (None, &[(first, _), (second, _), year]) => {
            let (day_first, month_first) = (date(year, second, first), date(year, first, second));
            day_first.or(month_first).map(|_| Day::ByOrder { day_first, month_first })
        }
        _ => None,
    }
}

fn time_and_offset(text: &str) -> Option<(Time, Option<Offset>)> {
    let (digits, rest) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && !":.,".contains(c)).unwrap_or(text.len()));
    let padding = if digits.find(':') == Some(1) { "0" } else { "" };
    let mut time: Time = format!("{padding}{digits}").parse().ok()?;
    let rest =
        rest.split('(').next().unwrap_or_default().replace(|c: char| c == '.' || c.is_whitespace(), "");
    let mut zone = rest.as_str();
    for (mark, hours) in [("am", 0), ("pm", 12)] {
        if let Some(after) = zone.strip_prefix(mark) {
            (time, zone) = (time.with().hour(time.hour() % 12 + hours).build().ok()?, after);
        }
    }
    let offset = match zone.replace("utc", "").replace("gmt", "").as_str() {
        _ if zone.is_empty() => None,
        "" | "z" => Some(Offset::UTC),
        // Other names, such as CST, mean different zones in different countries.
        offset => Some(
            jiff::fmt::temporal::DateTimeParser::new()
                .parse_time_zone(offset)
                .ok()
                .filter(|_| offset.starts_with(['+', '-']))?
                .to_fixed_offset()
                .ok()?,
        ),
    };
    Some((time, offset))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(cell: &str) -> Option<String> {
        let zone = TimeZone::fixed(jiff::tz::offset(1));
        Some(crate::time::Time(Written::read(cell)?.resolve(DateOrder::DayFirst, &zone)??).to_string())
    }

    #[test]
    fn every_spelling_gives_the_same_instant() {
        for cell in [
            "2030-01-02T15:04:00+0000",
            "2030-01-02 18:04:00+03:00",
            "2030-01-02 15:04:00 +0000 UTC",
            "2030-01-02T16:04",
            "2030/1/2 16:04",
            "02.01.2030 16:04:00",
            "2/1/30 4:04 PM",
            "Jan 2nd, 2030, 4:04\u{202F}p.m.",
            "2-Jan-30 16:04",
            "Wed, 02 Jan 2030 15:04:00 GMT",
            "Wed Jan 02 2030 17:04:00 GMT+0200 (Eastern European Time)",
            "1893596640",
            "1893596640000",
            "47485,66944444",
        ] {
            assert_eq!(read(cell).as_deref(), Some("2030-01-02T15:04:00Z"), "{cell}");
        }
    }

    #[test]
    fn what_is_no_date_is_not_guessed_at() {
        for cell in
            ["30", "2030", "2030-02-30", "1/13/2030", "2 days", "2030-01-02 10:00 CST", "1.89E+09", "10:00"]
        {
            assert_eq!(read(cell), None, "{cell}");
        }
    }
}
