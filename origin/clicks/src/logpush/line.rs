//! One line of a log, and whether it is a click.

use std::borrow::Cow;
use std::fmt;

use hopline_resolve::{Millis, Route, route};
use jiff::Timestamp;
use serde::de::Visitor;
use serde::{Deserialize, Deserializer, Serialize};

use super::EdgeTraffic;
use crate::visitor::Observed;

/// The years 2000 to 2099. In this span a number's size tells its unit.
const PLAUSIBLE: std::ops::Range<Millis> = 946_684_800_000..4_102_444_800_000;

/// What a Logpush job should write: every field of [`Entry`] but two, which only stand in for others.
pub const FIELDS: [&str; 16] = [
    "ClientCity",
    "ClientCountry",
    "ClientIP",
    "ClientRequestHost",
    "ClientRequestMethod",
    "ClientRequestPath",
    "ClientRequestReferer",
    "ClientRequestSource",
    "ClientRequestUserAgent",
    "EdgeColoCode",
    "EdgeResponseStatus",
    "EdgeStartTimestamp",
    "EdgeTimeToFirstByteMs",
    "VerifiedBotCategory",
    "WorkerScriptName",
    "WorkerSubrequestCount",
];

/// Why a line is not counted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Dropped {
    TooLong,
    Malformed,
    MissingField,
    BadTime,
    /// Not from a visitor: above all, the second line that a fallthrough leaves.
    Subrequest,
    OriginRoute,
    Head,
    NotRedirect,
    /// Answered before the Worker, as Cloudflare's own redirect to HTTPS is.
    NotWorker,
    NoCode,
}

impl Dropped {
    /// Whether a visitor did ask for a link.
    pub(super) fn is_visit(self) -> bool {
        matches!(self, Self::Head | Self::NotRedirect | Self::NotWorker | Self::NoCode)
    }
}

/// Borrows from the line unless the JSON string has escapes.
#[derive(Debug, PartialEq, Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

#[derive(Debug, PartialEq, Deserialize)]
#[serde(rename_all = "PascalCase", bound(deserialize = "'de: 'a"))]
pub struct Entry<'a> {
    edge_start_timestamp: Option<Time>,
    edge_response_status: Option<u16>,
    client_request_host: Option<Text<'a>>,
    client_request_method: Option<Text<'a>>,
    client_request_path: Option<Text<'a>>,
    #[serde(rename = "ClientRequestURI")]
    client_request_uri: Option<Text<'a>>,
    client_request_source: Option<Text<'a>>,
    worker_subrequest: Option<bool>,
    worker_script_name: Option<Text<'a>>,
    client_request_user_agent: Option<Text<'a>>,
    client_request_referer: Option<Text<'a>>,
    #[serde(rename = "ClientIP")]
    client_ip: Option<Text<'a>>,
    client_country: Option<Text<'a>>,
    client_city: Option<Text<'a>>,
    edge_colo_code: Option<Text<'a>>,
    verified_bot_category: Option<Text<'a>>,
    edge_time_to_first_byte_ms: Option<f64>,
    worker_subrequest_count: Option<f64>,
}

pub struct Hit<'a> {
    pub time: Millis,
    pub host: &'a str,
    pub code: Cow<'a, str>,
}

fn text<'a>(field: &'a Option<Text>) -> &'a str {
    field.as_ref().map_or("", |text| &text.0)
}

impl Entry<'_> {
    /// The required fields that this line lacks.
    pub fn missing(&self) -> impl Iterator<Item = &'static str> {
        [
            ("EdgeStartTimestamp", self.edge_start_timestamp.is_some()),
            ("EdgeResponseStatus", self.edge_response_status.is_some()),
            ("ClientRequestHost", self.client_request_host.is_some()),
            ("ClientRequestMethod", self.client_request_method.is_some()),
            ("ClientRequestPath", self.client_request_path.is_some() || self.client_request_uri.is_some()),
            // Without one of these, every fallthrough would count twice.
            ("ClientRequestSource", self.client_request_source.is_some() || self.worker_subrequest.is_some()),
        ]
        .into_iter()
        .filter_map(|(name, present)| (!present).then_some(name))
    }

    pub fn hit(&self) -> Result<Hit<'_>, Dropped> {
        let require = |holds: bool, otherwise| if holds { Ok(()) } else { Err(otherwise) };
        require(self.missing().next().is_none(), Dropped::MissingField)?;
        let time = self.edge_start_timestamp.as_ref().and_then(|time| time.0).ok_or(Dropped::BadTime)?;
        let from_visitor = self.client_request_source.as_ref().is_none_or(|source| source.0 == "eyeball");
        require(from_visitor && self.worker_subrequest != Some(true), Dropped::Subrequest)?;
        let path = match &self.client_request_path {
            Some(path) => &path.0,
            None => text(&self.client_request_uri).split('?').next().unwrap_or_default(),
        };
        let route = route(path);
        require(route != Route::Origin, Dropped::OriginRoute)?;
        require(text(&self.client_request_method) != "HEAD", Dropped::Head)?;
        require(matches!(self.edge_response_status, Some(301 | 302 | 307 | 308)), Dropped::NotRedirect)?;
        require(self.worker_script_name.as_ref().is_none_or(|name| !name.0.is_empty()), Dropped::NotWorker)?;
        let Route::Code(code) = route else { return Err(Dropped::NoCode) };
        Ok(Hit { time, host: text(&self.client_request_host), code })
    }

    /// For a line that is a visit, whether or not it is a click.
    pub fn add_to(&self, traffic: &mut EdgeTraffic) {
        *traffic.statuses.entry(self.edge_response_status.unwrap_or_default()).or_default() += 1;
        if let Some(millis) = self.edge_time_to_first_byte_ms {
            traffic.add_duration(millis as usize);
        }
        traffic.fallthroughs += u64::from(self.worker_subrequest_count.is_some_and(|count| count > 0.0));
        traffic.newest = traffic.newest.max(self.edge_start_timestamp.as_ref().and_then(|time| time.0));
    }

    pub fn user_agent(&self) -> &str {
        text(&self.client_request_user_agent)
    }

    pub fn is_verified_bot(&self) -> bool {
        !text(&self.verified_bot_category).is_empty()
    }

    pub fn observed(&self) -> Observed<'_> {
        Observed {
            address: text(&self.client_ip).parse().ok(),
            country: text(&self.client_country),
            city: text(&self.client_city),
            referrer: text(&self.client_request_referer),
            edge_location: text(&self.edge_colo_code),
        }
    }
}

/// A timestamp in any of Logpush's formats; `None` inside if it is no plausible time.
#[derive(Debug, PartialEq)]
struct Time(Option<Millis>);

impl<'de> Deserialize<'de> for Time {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Time(None))
    }
}

impl Visitor<'_> for Time {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a Unix or RFC 3339 time")
    }

    fn visit_i64<E>(self, number: i64) -> Result<Self, E> {
        let readings = [number / 1_000_000, number / 1_000, number, number.saturating_mul(1_000)];
        Ok(Self(readings.into_iter().find(|millis| PLAUSIBLE.contains(millis))))
    }

    fn visit_u64<E: serde::de::Error>(self, number: u64) -> Result<Self, E> {
        self.visit_i64(number.try_into().unwrap_or(0))
    }

    /// Tools such as jq rewrite nanoseconds as a float.
    fn visit_f64<E: serde::de::Error>(self, number: f64) -> Result<Self, E> {
        self.visit_i64(number as i64)
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<Self, E> {
        match text.parse() {
            Ok(number) => self.visit_i64(number),
            Err(_) => Ok(Self(
                text.parse().ok().map(Timestamp::as_millisecond).filter(|time| PLAUSIBLE.contains(time)),
            )),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_fields_to_ask_for_are_those_that_are_read() {
        let mut read = serde_aux::serde_introspection::serde_introspect::<Entry>().to_vec();
        read.retain(|field| !["ClientRequestURI", "WorkerSubrequest"].contains(field));
        read.sort_unstable();
        assert_eq!(read, FIELDS);
    }
}
