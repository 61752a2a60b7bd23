//! Link events. Each is written with its change, once for every subscriber, and deleted once delivered.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Mutex, PoisonError};

use futures_util::{StreamExt, TryStreamExt, stream};
use hopline_resolve::{LinkKey, Millis};
use jiff::Timestamp;
use serde::Serialize;
use serde_json::json;

use crate::links::is;
use crate::sql::{OnConflict, Row};
use crate::{Link, Result, State, Store, Write, columns, sql};

const SUBSCRIBERS: &str = "events/subscribers";
const SUBSCRIBERS_FRESH_FOR: Millis = 500;
const LINKS_PER_ROUND: usize = 200;
const LINKS_AT_ONCE: usize = 16;
const RETRY: std::ops::RangeInclusive<Millis> = 1_000..=3_600_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum EventKind {
    Created,
    Changed,
    Deleted,
    Expired,
    TakenDown,
    Erased,
}

impl EventKind {
    pub fn of_change(before: &Link, after: &Link) -> Self {
        match after.state {
            State::Blocked if before.state != State::Blocked => Self::TakenDown,
            _ if after.is_deleted() && !before.is_deleted() => Self::Deleted,
            _ => Self::Changed,
        }
    }
}

pub struct LinkEvent {
    pub key: LinkKey,
    /// The same in every delivery.
    pub id: String,
    /// JSON, as `docs/schemas/links.v1.json` has it.
    pub body: String,
    sequence: i64,
    created_at: Millis,
}

#[derive(Serialize)]
pub struct Backlog {
    pub subscriber: String,
    pub events: i64,
}

/// As last read, and when.
#[derive(Default)]
pub(crate) struct Subscribers(Mutex<(Millis, Vec<String>)>);

pub(crate) async fn announce(
    write: &mut Write,
    links: &[&Link],
    kind: EventKind,
    subscribers: &[String],
) -> Result<()> {
    let (now, mut rows) = (crate::now(), Vec::new());
    let time = |millis| Timestamp::from_millisecond(millis).unwrap_or_default();
    for link in links.iter().filter(|_| !subscribers.is_empty()) {
        // Expiry makes no new version, and comes after the one that it ends.
        let sequence = 2 * link.version + i64::from(kind == EventKind::Expired);
        let (id, content) = (format!("{}_{sequence}", link.id.simple()), &link.content);
        let data = json!({
            "code": link.key.code, "domain": link.key.domain, "owner": link.owner, "status": link.status(now),
            "longUrl": Some(&content.long_url).filter(|url| !url.is_empty()), "title": content.title, "tags": content.tags,
            "expiresAt": content.expires_at.map(time),
        });
        let kind = format!("link.{}", sql::name(kind));
        let body = json!({ "v": 1, "id": id, "type": kind, "timestamp": time(now), "sequence": sequence, "data": data }).to_string();
        rows.extend(subscribers.iter().map(|subscriber| {
            columns! {
                code: &link.key.code, domain: &link.key.domain, subscriber: subscriber, sequence: sequence,
                id: &id, body: &body, created_at: now, due_at: now,
            }
        }));
    }
    write.insert("link_events", rows, OnConflict::Fail).await
}

impl Store {
    pub async fn subscribers(&self) -> Result<Vec<String>> {
        let (known, now) =
            (|| self.subscribers.0.lock().unwrap_or_else(PoisonError::into_inner), crate::now());
        if (now - known().0).abs() >= SUBSCRIBERS_FRESH_FOR {
            let names = self.document(SUBSCRIBERS).await?;
            *known() = (now, names);
        }
        Ok(known().1.clone())
    }

    /// Events are kept for it from the time this returns, in every process, until it is unsubscribed.
    pub async fn subscribe(&self, name: &str) -> Result<()> {
        self.change_subscribers(|names| names.insert(name.into())).await.map(drop)
    }

    /// Drops its backlog too. `false` if there was no such subscriber.
    pub async fn unsubscribe(&self, name: &str) -> Result<bool> {
        let was_known = self.change_subscribers(|names| names.remove(name)).await?;
        loop {
            let keys = self.links_with_events(name, Millis::MAX).await?;
            if keys.is_empty() {
                return Ok(was_known);
            }
            self.run(sql!("DELETE FROM link_events WHERE subscriber = ? AND ?", name, sql::keys(&keys)))
                .await?;
        }
    }

    async fn change_subscribers(&self, change: impl FnOnce(&mut BTreeSet<String>) -> bool) -> Result<bool> {
        let changed = self.update_document(SUBSCRIBERS, change).await?;
        if changed {
            tokio::time::sleep(std::time::Duration::from_millis(SUBSCRIBERS_FRESH_FOR.unsigned_abs())).await;
        }
        Ok(changed)
    }

    pub async fn backlogs(&self) -> Result<Vec<Backlog>> {
        let mut backlogs = Vec::new();
        for subscriber in self.subscribers().await? {
            let events = sql!("SELECT COUNT(*) FROM link_events WHERE subscriber = ?", &subscriber)
                .number(self)
                .await?;
            backlogs.push(Backlog { subscriber, events });
        }
        Ok(backlogs)
    }

    /// Some of the links that have an event due by a time.
    pub async fn links_with_events(&self, subscriber: &str, by: Millis) -> Result<Vec<LinkKey>> {
        let text = "SELECT code, domain FROM link_events WHERE subscriber = ? AND due_at <= ? ORDER BY due_at LIMIT ?";
        sql!(text, subscriber, by, LINKS_PER_ROUND).all(self, Row::key).await
    }

    /// Delivers what is due, each link's events in order, and gives how many got through and how many
    /// links are held up. A link whose event fails waits ever longer, and holds no other back.
    pub async fn relay<F: Future<Output = bool> + Send>(
        &self,
        subscriber: &str,
        deliver: impl Fn(LinkEvent) -> F + Sync,
    ) -> Result<(u64, u64)> {
        let (mut delivered, mut held_up) = (0, 0);
        loop {
            let keys = self.links_with_events(subscriber, crate::now()).await?;
            if keys.is_empty() {
                return Ok((delivered, held_up));
            }
            // Whatever their times: clocks differ, and only the sequence gives a link's order.
            let text = "SELECT * FROM link_events WHERE subscriber = ? AND ? ORDER BY sequence LIMIT 5000";
            let mut by_link = BTreeMap::<_, Vec<_>>::new();
            for event in sql!(text, subscriber, sql::keys(&keys)).all(self, LinkEvent::from_row).await? {
                by_link.entry(event.key.clone()).or_default().push(event);
            }
            let each = stream::iter(by_link.into_values())
                .map(|events| self.relay_link(subscriber, events, &deliver));
            let outcomes: Vec<_> = each.buffer_unordered(LINKS_AT_ONCE).boxed().try_collect().await?;
            delivered += outcomes.iter().map(|(count, _)| count).sum::<u64>();
            held_up += outcomes.iter().filter(|(_, is_held_up)| *is_held_up).count() as u64;
            // The receiver seems to be down, and the rest can wait for the next run.
            if outcomes.iter().all(|(_, is_held_up)| *is_held_up) {
                return Ok((delivered, held_up));
            }
        }
    }

    async fn relay_link<F: Future<Output = bool>>(
        &self,
        subscriber: &str,
        events: Vec<LinkEvent>,
        deliver: &impl Fn(LinkEvent) -> F,
    ) -> Result<(u64, bool)> {
        let mut count = 0;
        for event in events {
            let (own, sequence, created_at) =
                (sql!("? AND subscriber = ?", is(&event.key), subscriber), event.sequence, event.created_at);
            if !deliver(event).await {
                let now = crate::now();
                let due_at = now + ((now - created_at) / 2).clamp(*RETRY.start(), *RETRY.end());
                return self
                    .run(sql!("UPDATE link_events SET due_at = ? WHERE ?", due_at, own))
                    .await
                    .map(|_| (count, true));
            }
            self.run(sql!("DELETE FROM link_events WHERE ? AND sequence = ?", own, sequence)).await?;
            count += 1;
        }
        Ok((count, false))
    }
}

impl LinkEvent {
    fn from_row(row: &Row) -> Result<Self> {
        Ok(Self {
            key: row.key()?,
            id: row.get("id")?,
            body: row.get("body")?,
            sequence: row.get("sequence")?,
            created_at: row.get("created_at")?,
        })
    }
}
