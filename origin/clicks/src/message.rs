//! What Kafka carries and sinks store. `docs/schemas` publishes this shape, and others rely on it:
//! a field may be added, but anything else needs a new version.

use std::collections::BTreeSet;

use hopline_resolve::{LinkKey, is_code};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{Minute, minute_of};

const FORMAT_VERSION: u8 = 1;
/// The member states, their parts that have codes of their own, and the EEA, where the same law holds.
const EU: &str = "AT BE BG CY CZ DE DK EE ES FI FR GR HR HU IE IT LT LU LV MT NL PL PT RO SE SI SK \
                  AX GF GP MF MQ RE YT IS LI NO";
const LONGEST_NAME: usize = 1_024;
const LARGEST_MESSAGE_BYTES: usize = 16 * 1_024;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Message {
    v: u8,
    /// The same in every delivery and every generation.
    pub id: String,
    pub file: String,
    /// Rises each time that the file is read. Only the highest one counts.
    pub generation: i64,
    #[serde(flatten)]
    pub event: Event,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "lowercase")]
pub enum Event {
    Click(Box<Click>),
    Total(Total),
    /// Announces a generation that has nothing else for a topic, so that the earlier one is dropped.
    File,
}

/// One sampled click, which stands for `weight` clicks.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Click {
    pub code: String,
    pub domain: String,
    pub line: u32,
    pub time: Timestamp,
    pub weight: u32,
    pub bot: bool,
    #[serde(flatten)]
    pub visitor: Visitor,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Visitor {
    pub country: Option<String>,
    pub city: Option<String>,
    pub referrer: Option<String>,
    pub device: Option<String>,
    pub browser: Option<String>,
    pub os: Option<String>,
    pub edge_location: Option<String>,
    pub network: Option<String>,
    pub user_agent: Option<String>,
}

/// All of one file's clicks on one link in one minute.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Total {
    pub code: String,
    pub domain: String,
    pub minute: Timestamp,
    pub clicks: u32,
    pub bot_clicks: u32,
}

impl Message {
    pub fn new(file: &str, generation: i64, event: Event) -> Self {
        let id = match &event {
            Event::Click(click) => format!("{file}:{}", click.line),
            Event::Total(total) => {
                format!(
                    "{file}:{}:{}",
                    hopline_resolve::kv_key(&total.code, &total.domain),
                    total.minute.as_second()
                )
            }
            Event::File => file.into(),
        };
        Self { v: FORMAT_VERSION, id, file: file.into(), generation, event }
    }

    pub fn to_json(&self) -> Vec<u8> {
        serde_json::to_vec(self).expect("strings and numbers always serialise")
    }

    /// Whatever this accepts, every sink can store, so no message can block a consumer.
    pub fn from_json(json: &[u8]) -> Result<Self, String> {
        if json.len() > LARGEST_MESSAGE_BYTES {
            return Err(format!("a message is at most {LARGEST_MESSAGE_BYTES} bytes"));
        }
        let message: Self = serde_json::from_slice(json).map_err(|error| error.to_string())?;
        let possible =
            |(key, minute): (LinkKey, Minute)| is_code(&key.code) && key.domain.len() < 256 && minute >= 0;
        match &message.event {
            _ if message.v != FORMAT_VERSION => Err(format!("version {} needs a newer consumer", message.v)),
            _ if message.file.len() > LONGEST_NAME || message.generation < 1 => {
                Err("impossible file or generation".into())
            }
            _ if !message.place().is_none_or(possible) => Err("impossible link or time".into()),
            Event::Click(click) if !(1..=crate::Sampling::HEAVIEST).contains(&click.weight) => {
                Err("impossible weight".into())
            }
            _ => Ok(message),
        }
    }

    /// One `File` message for each generation among these.
    pub fn generations_of(messages: &[Self]) -> impl Iterator<Item = Self> {
        let generations: BTreeSet<_> =
            messages.iter().map(|message| (&message.file, message.generation)).collect();
        generations.into_iter().map(|(file, generation)| Self::new(file, generation, Event::File))
    }

    pub fn is_eu_click(&self) -> bool {
        let Event::Click(click) = &self.event else { return false };
        click.visitor.country.as_deref().is_some_and(|country| EU.split(' ').any(|member| member == country))
    }

    /// The link and minute that the message counts for.
    pub fn place(&self) -> Option<(LinkKey, Minute)> {
        let (code, domain, time) = match &self.event {
            Event::Click(click) => (&click.code, &click.domain, click.time),
            Event::Total(total) => (&total.code, &total.domain, total.minute),
            Event::File => return None,
        };
        Some((LinkKey::new(code, domain), minute_of(time.as_millisecond())))
    }
}

impl Total {
    pub fn new(link: LinkKey, minute: Minute, [clicks, bot_clicks]: [u32; 2]) -> Self {
        let minute = Timestamp::from_second(minute * 60).unwrap_or_default();
        Self { code: link.code, domain: link.domain, minute, clicks, bot_clicks }
    }
}
