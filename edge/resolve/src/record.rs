//! The value stored in KV for a link.

use serde::{Deserialize, Serialize};

use crate::Millis;

const FORMAT_VERSION: u8 = 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Record {
    Link(Link),
    /// A tombstone: the link existed, and is answered 410.
    Gone,
    /// Only the origin can decide this link.
    AskOrigin,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Link {
    pub destination: String,
    pub expires_at: Option<Millis>,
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
            Self::Link(link) => Stored { url: Some(link.destination.clone()), exp: link.expires_at, ..empty },
            Self::Gone => Stored { gone: true, ..empty },
            Self::AskOrigin => Stored { origin: true, ..empty },
        };
        serde_json::to_string(&stored).expect("strings and integers always serialise")
    }

    /// `None` unless every part of the text is understood.
    pub fn from_json(text: &str) -> Option<Self> {
        match serde_json::from_str(text).ok()? {
            Stored { v, .. } if v != FORMAT_VERSION => None,
            Stored { url: Some(destination), exp, gone: false, origin: false, .. } => {
                fits_a_header(&destination).then_some(Self::Link(Link { destination, expires_at: exp }))
            }
            Stored { url: None, exp: None, gone: true, origin: false, .. } => Some(Self::Gone),
            Stored { url: None, exp: None, gone: false, origin: true, .. } => Some(Self::AskOrigin),
            _ => None,
        }
    }
}

fn fits_a_header(destination: &str) -> bool {
    !destination.is_empty() && destination.bytes().all(|byte| byte.is_ascii_graphic())
}
