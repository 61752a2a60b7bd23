//! Times as the API writes them.

use std::fmt;

use hopline_resolve::Millis;
use jiff::Timestamp;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

/// An RFC 3339 time, kept to the millisecond.
#[derive(Clone, Copy, Debug, PartialEq, Eq, utoipa::ToSchema)]
#[schema(value_type = String, format = DateTime)]
pub struct Time(pub Millis);

impl std::str::FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        // Programs write this day for "never", and it lies just past the last time that can be kept.
        let text = if text.starts_with("9999-12-31T") { "9999-12-30T00:00:00Z" } else { text };
        let time: Timestamp = text.trim().parse().map_err(|_| {
            format!("`{text}` is not an RFC 3339 time with an offset, such as 2030-01-01T12:00:00Z")
        })?;
        Ok(Self(time.as_millisecond()))
    }
}

impl fmt::Display for Time {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        Timestamp::from_millisecond(self.0).map_err(|_| fmt::Error)?.fmt(formatter)
    }
}

impl Serialize for Time {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(serde::de::Error::custom)
    }
}
