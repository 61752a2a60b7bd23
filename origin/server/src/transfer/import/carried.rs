//! Clicks that a link had elsewhere. They count on the minute when it was made.

use std::collections::HashMap;

use hopline_clicks::{Event, Message, Sink, Total};
use hopline_resolve::{LinkKey, Millis};
use hopline_store::Link;

use super::batch::Item;
use crate::http::Problem;

/// One name for all imports, so that a total that is written again replaces itself. The prefix marks clicks
/// that come from no edge log.
const CLICKS_FILE: &str = "origin-import";

pub struct Carried {
    key: LinkKey,
    created_at: Millis,
    clicks: u32,
}

impl Carried {
    pub fn of(link: &Link, item: &Item) -> Option<Self> {
        let clicks = item.candidate.clicks;
        (clicks > 0).then(|| Self { key: link.key.clone(), created_at: link.created_at, clicks })
    }

    pub fn message(self) -> Message {
        let total = Total::new(self.key, self.created_at.max(0) / 60_000, [self.clicks, 0]);
        Message::new(CLICKS_FILE, 1, Event::Total(total))
    }
}

/// An import may have been interrupted between its links and their clicks.
pub async fn still_owed(sink: &Sink, mut carried: Vec<Carried>) -> Result<Vec<Carried>, Problem> {
    let mut counted = HashMap::new();
    for some in carried.chunks(hopline_store::sql::CHUNK_ROWS) {
        counted.extend(sink.clicks(&some.iter().map(|link| link.key.clone()).collect::<Vec<_>>()).await?);
    }
    carried.retain(|link| counted.get(&link.key).is_none_or(|clicks| *clicks < link.clicks.into()));
    Ok(carried)
}
