use std::collections::{BTreeSet, HashMap};

use hopline_resolve::LinkKey;
use hopline_store::Store;
use hopline_store::sql::{self, Connection};
use sqlx::AssertSqlSafe;

use crate::sampling::FileId;
use crate::stats::Dimension;
use crate::{DAY_MINUTES, Event, Message, Result, minute_of};

const UNSUMMARISE: &str = "clicks = NULL, quarters = NULL, details = NULL, bot_details = NULL";

/// In short transactions, so that minting goes on meanwhile.
pub async fn write(store: &Store, messages: &[Message]) -> Result<()> {
    for chunk in messages.chunks(4 * sql::CHUNK_ROWS) {
        let mut write = store.write().await?;
        let current = of_current_generation(write.connection(), chunk).await?;
        insert_totals(write.connection(), &current).await?;
        insert_samples(write.connection(), &current).await?;
        touch_days(write.connection(), &current).await?;
        write.commit().await?;
    }
    Ok(())
}

/// Clears each file that these messages supersede, and leaves out the messages that are superseded.
async fn of_current_generation<'a>(
    connection: &mut Connection,
    messages: &'a [Message],
) -> Result<Vec<(FileId, &'a Message)>> {
    let mut generations = HashMap::<FileId, i64>::new();
    let mut messages: Vec<_> = messages.iter().map(|message| (FileId::of(&message.file), message)).collect();
    for (file, message) in &messages {
        let highest = generations.entry(*file).or_default();
        *highest = message.generation.max(*highest);
    }
    for (file, generation) in &mut generations {
        let query = sqlx::query_scalar("SELECT generation FROM click_files WHERE file = ?").bind(file.0);
        match query.fetch_optional(&mut *connection).await? {
            Some(stored) if stored >= *generation => *generation = stored,
            _ => begin_generation(connection, *file, *generation).await?,
        }
    }
    messages.retain(|(file, message)| message.generation == generations[file]);
    Ok(messages)
}

async fn begin_generation(connection: &mut Connection, file: FileId, generation: i64) -> Result<()> {
    for table in ["click_totals", "click_samples"] {
        let days = format!("SELECT code, domain, minute / {DAY_MINUTES} FROM {table} WHERE file = ?");
        let unsummarise =
            format!("UPDATE click_days SET {UNSUMMARISE} WHERE (code, domain, day) IN ({days})");
        for statement in [unsummarise, format!("DELETE FROM {table} WHERE file = ?")] {
            sqlx::query(AssertSqlSafe(statement)).bind(file.0).execute(&mut *connection).await?;
        }
    }
    let query = sqlx::query("REPLACE INTO click_files (file, generation) VALUES (?, ?)");
    query.bind(file.0).bind(generation).execute(connection).await?;
    Ok(())
}

async fn insert_totals(connection: &mut Connection, messages: &[(FileId, &Message)]) -> Result<()> {
    let totals = messages.iter().filter_map(|(file, message)| match &message.event {
        Event::Total(total) => Some((file, total)),
        _ => None,
    });
    let head = "INSERT INTO click_totals (code, domain, minute, file, clicks, bot_clicks) ";
    let tail = " ON CONFLICT DO UPDATE SET clicks = excluded.clicks, bot_clicks = excluded.bot_clicks";
    sql::insert_rows(connection, (head, tail), totals, |row, (file, total)| {
        row.push_bind(&total.code)
            .push_bind(&total.domain)
            .push_bind(minute_of(total.minute.as_millisecond()));
        row.push_bind(file.0).push_bind(total.clicks).push_bind(total.bot_clicks);
    })
    .await
}

async fn insert_samples(connection: &mut Connection, messages: &[(FileId, &Message)]) -> Result<()> {
    let clicks = messages.iter().filter_map(|(file, message)| match &message.event {
        Event::Click(click) => Some((file, click)),
        _ => None,
    });
    let head = format!(
        "INSERT INTO click_samples (file, line, code, domain, minute, weight, bot, network, user_agent, {}) ",
        Dimension::COLUMNS
    );
    sql::insert_rows(connection, (&head, " ON CONFLICT DO NOTHING"), clicks, |row, (file, click)| {
        row.push_bind(file.0).push_bind(click.line).push_bind(&click.code).push_bind(&click.domain);
        row.push_bind(minute_of(click.time.as_millisecond())).push_bind(click.weight).push_bind(click.bot);
        let visitor = &click.visitor;
        for text in [&visitor.network, &visitor.user_agent].into_iter().chain(Dimension::values(visitor)) {
            row.push_bind(text.as_deref().unwrap_or_default());
        }
    })
    .await
}

async fn touch_days(connection: &mut Connection, messages: &[(FileId, &Message)]) -> Result<()> {
    let places = messages.iter().filter_map(|(_, message)| message.place());
    let days: BTreeSet<(LinkKey, i64)> = places.map(|(link, minute)| (link, minute / DAY_MINUTES)).collect();
    let tail = format!(" ON CONFLICT DO UPDATE SET {UNSUMMARISE} WHERE clicks IS NOT NULL");
    sql::insert_rows(
        connection,
        ("INSERT INTO click_days (code, domain, day) ", &tail),
        &days,
        |row, (link, day)| {
            row.push_bind(&link.code).push_bind(&link.domain).push_bind(day);
        },
    )
    .await
}
