use std::collections::{BTreeSet, HashMap};

use clickhouse::error::Result as Outcome;
use clickhouse::{Row, RowOwned, RowWrite};
use hopline_resolve::LinkKey;
use hopline_store::{Link, Store};
use serde::Serialize;

use super::ClickHouse;
use crate::stats::Dimension;
use crate::{Event, Message, Result};

/// Keeps a query far below ClickHouse's limit of 256 KB.
const FILES_PER_QUERY: usize = 100;

#[derive(Row, Serialize, PartialEq, Eq, PartialOrd, Ord)]
struct FileRow {
    file: String,
    generation: i64,
}

#[derive(Row, Serialize)]
struct TotalRow {
    code: String,
    domain: String,
    minute: u32,
    file: String,
    generation: i64,
    owner: String,
    clicks: u32,
    bot_clicks: u32,
}

#[derive(Row, Serialize)]
struct SampleRow {
    code: String,
    domain: String,
    minute: u32,
    file: String,
    generation: i64,
    line: u32,
    owner: String,
    weight: u32,
    bot: bool,
    country: String,
    city: String,
    referrer: String,
    device: String,
    browser: String,
    os: String,
    edge_location: String,
    network: String,
    user_agent: String,
}

impl ClickHouse {
    pub async fn write(&self, store: &Store, messages: &[Message]) -> Result<()> {
        // ClickHouse cannot join the links, so each row carries its link's owner.
        let keys: BTreeSet<_> = messages.iter().filter_map(Message::place).map(|(link, _)| link).collect();
        let (totals, samples) = rows(messages, &store.links(&Vec::from_iter(keys)).await?);
        let file = |message: &Message| FileRow { file: message.file.clone(), generation: message.generation };
        let files = Vec::from_iter(messages.iter().map(file).collect::<BTreeSet<_>>());
        self.run(async {
            self.supersede(&files).await?;
            self.insert("click_totals_raw", &totals).await?;
            self.insert("click_samples_raw", &samples).await
        })
        .await
    }

    /// Every writer records its generations before it compares them, so of two at once, one sees both.
    async fn supersede(&self, files: &[FileRow]) -> Outcome<()> {
        self.insert("click_files", files).await?;
        for chunk in files.chunks(FILES_PER_QUERY) {
            let query = self.client.query(
                "INSERT INTO click_superseded
                 SELECT file, arrayJoin(arrayPopBack(arraySort(groupUniqArray(generation))))
                 FROM click_files WHERE file IN ? GROUP BY file",
            );
            query.bind(chunk.iter().map(|row| &row.file).collect::<Vec<_>>()).execute().await?;
        }
        Ok(())
    }

    async fn insert<T: RowOwned + RowWrite>(&self, table: &str, rows: &[T]) -> Outcome<()> {
        if rows.is_empty() {
            return Ok(());
        }
        let mut insert = self.client.insert::<T>(table).await?;
        for row in rows {
            insert.write(row).await?;
        }
        insert.end().await
    }
}

fn rows(messages: &[Message], links: &HashMap<LinkKey, Link>) -> (Vec<TotalRow>, Vec<SampleRow>) {
    let (mut totals, mut samples) = (Vec::new(), Vec::new());
    for message in messages {
        let Some((link, minute)) = message.place() else { continue };
        let owner = links.get(&link).map(|link| link.owner.clone()).unwrap_or_default();
        let (LinkKey { code, domain }, minute) = (link, u32::try_from(minute * 60).unwrap_or(u32::MAX));
        let (file, generation) = (message.file.clone(), message.generation);
        match &message.event {
            Event::Total(total) => {
                let (clicks, bot_clicks) = (total.clicks, total.bot_clicks);
                totals.push(TotalRow { code, domain, minute, file, generation, owner, clicks, bot_clicks });
            }
            Event::Click(click) => {
                let text = |value: &Option<String>| value.clone().unwrap_or_default();
                let [country, city, referrer, device, browser, os, edge_location] =
                    Dimension::values(&click.visitor).map(text);
                samples.push(SampleRow {
                    code,
                    domain,
                    minute,
                    file,
                    generation,
                    line: click.line,
                    owner,
                    weight: click.weight,
                    bot: click.bot,
                    country,
                    city,
                    referrer,
                    device,
                    browser,
                    os,
                    edge_location,
                    network: text(&click.visitor.network),
                    user_agent: text(&click.visitor.user_agent),
                });
            }
            Event::File => {}
        }
    }
    (totals, samples)
}
