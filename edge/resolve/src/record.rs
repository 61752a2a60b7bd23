//! The value stored in KV for a link.

use serde::{Deserialize, Serialize};

use crate::{Millis, Rule, Variant};

const FORMAT_VERSION: u8 = 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    Link(Link),
    /// A tombstone: the link existed, and is answered 410.
    Gone,
    /// Not available for now, and answered 404.
    Paused,
    /// Only the origin can decide this link.
    AskOrigin,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    pub destination: String,
    pub expires_at: Option<Millis>,
    pub routing: Routing,
}

/// All that a link can do beyond a plain redirect. The database stores this same form.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase", deny_unknown_fields)]
pub struct Routing {
    /// In place of 302.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub status: Option<u16>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub starts_at: Option<Millis>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub expired_url: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub forward_query: bool,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub forward_path: bool,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<Rule>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub split: Vec<Variant>,
}

impl Routing {
    pub const STATUSES: [u16; 4] = [301, 302, 307, 308];

    pub fn urls(&self) -> impl Iterator<Item = &String> {
        let (rules, split) =
            (self.rules.iter().map(|rule| &rule.url), self.split.iter().map(|variant| &variant.url));
        rules.chain(split).chain(&self.expired_url)
    }
}

impl Link {
    fn is_sound(&self) -> bool {
        self.routing.status.is_none_or(|status| Routing::STATUSES.contains(&status))
            && self.routing.urls().chain([&self.destination]).all(|url| fits_a_header(url))
    }
}

/// Unknown fields are refused: they may restrict a link in a way that this build would ignore.
#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Stored {
    v: u8,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    url: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    exp: Option<Millis>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    routing: Option<Routing>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    paused: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    gone: bool,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    origin: bool,
}

impl Record {
    /// The same record always gives the same text, so copies can be compared as strings.
    pub fn to_json(&self) -> String {
        let empty = Stored { v: FORMAT_VERSION, ..Stored::default() };
        let stored = match self {
            Self::Link(link) => Stored {
                url: Some(link.destination.clone()),
                exp: link.expires_at,
                routing: Some(link.routing.clone()).filter(|routing| *routing != Routing::default()),
                ..empty
            },
            Self::Paused => Stored { paused: true, ..empty },
            Self::Gone => Stored { gone: true, ..empty },
            Self::AskOrigin => Stored { origin: true, ..empty },
        };
        serde_json::to_string(&stored).expect("strings and integers always serialise")
    }

    /// `None` unless every part of the text is understood.
    pub fn from_json(text: &str) -> Option<Self> {
        let Stored { v: FORMAT_VERSION, url, exp, routing, paused, gone, origin } =
            serde_json::from_str(text).ok()?
        else {
            return None;
        };
        match (url, [paused, gone, origin]) {
            (Some(destination), [false, false, false]) => {
                let link = Link { destination, expires_at: exp, routing: routing.unwrap_or_default() };
                link.is_sound().then_some(Self::Link(link))
            }
            _ if exp.is_some() || routing.is_some() => None,
            (None, [true, false, false]) => Some(Self::Paused),
            (None, [false, true, false]) => Some(Self::Gone),
            (None, [false, false, true]) => Some(Self::AskOrigin),
            _ => None,
        }
    }
}

fn fits_a_header(destination: &str) -> bool {
    !destination.is_empty() && destination.bytes().all(|byte| byte.is_ascii_graphic())
}
