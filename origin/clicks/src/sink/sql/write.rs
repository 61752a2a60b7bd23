use std::collections::{BTreeMap, BTreeSet};

use hopline_resolve::LinkKey;
use hopline_store::sql::{Columns, OnConflict};
use hopline_store::{Store, Write, columns, sql};

use crate::sampling::FileId;
use crate::stats::Dimension;
use crate::{Click, DAY_MINUTES, Event, Message, Result, Total, minute_of};

pub(super) const UNSUMMARISE: &str = "clicks = NULL, quarters = NULL, details = NULL, bot_details = NULL";

/// In short transactions, so that minting goes on meanwhile.
pub async fn write(store: &Store, messages: &[Message]) -> Result<()> {
    for chunk in messages.chunks(4 * sql::CHUNK_ROWS) {
        let mut write = store.write().await?;
        let (mut totals, mut samples, mut days) = (Vec::new(), Vec::new(), BTreeSet::new());
        for (file, message) in of_current_generation(&mut write, chunk).await? {
            days.extend(message.place().map(|(link, minute)| (link, minute / DAY_MINUTES)));
            match &message.event {
                Event::Total(total) => totals.push(total_row(file, total)),
                Event::Click(click) => samples.push(sample_row(file, click)),
                Event::File => {}
            }
        }
        // The days first: every writer of a link's day locks that row before the others.
        touch(&mut write, days).await?;
        write.insert("click_totals", totals, OnConflict::Overwrite(&["clicks", "bot_clicks"])).await?;
        write.insert("click_samples", samples, OnConflict::Keep("line")).await?;
        write.commit().await?;
    }
    Ok(())
}

/// Clears each file that these messages supersede, and leaves out the messages that are superseded.
async fn of_current_generation<'a>(
    write: &mut Write,
    messages: &'a [Message],
) -> Result<Vec<(i64, &'a Message)>> {
    let mut generations = BTreeMap::<i64, i64>::new();
    let mut messages: Vec<_> =
        messages.iter().map(|message| (FileId::of(&message.file).0, message)).collect();
    for (file, message) in &messages {
        let highest = generations.entry(*file).or_default();
        *highest = message.generation.max(*highest);
    }
    write.lock("click_files", generations.keys().map(|file| columns! { file: *file }).collect()).await?;
    for (file, generation) in &mut generations {
        match sql!("SELECT generation FROM click_files WHERE file = ?", *file).number(&mut *write).await? {
            stored if stored >= *generation => *generation = stored,
            _ => begin_generation(write, *file, *generation).await?,
        }
    }
    messages.retain(|(file, message)| message.generation == generations[file]);
    Ok(messages)
}

async fn begin_generation(write: &mut Write, file: i64, generation: i64) -> Result<()> {
    for table in ["click_totals", "click_samples"] {
        let text = format!("SELECT DISTINCT code, domain, ? FROM {table} WHERE file = ?");
        let days = sql!(text, sql::quotient("minute", DAY_MINUTES), file)
            .all(&mut *write, |row| Ok((row.key()?, row.get(2)?)))
            .await?;
        touch(write, days.into_iter().collect()).await?;
        sql!(format!("DELETE FROM {table} WHERE file = ?"), file).run(write).await?;
    }
    let row = columns! { file: file, generation: generation };
    write.insert("click_files", vec![row], OnConflict::Overwrite(&["generation"])).await
}

async fn touch(write: &mut Write, days: BTreeSet<(LinkKey, i64)>) -> Result<()> {
    let rows =
        days.into_iter().map(|(link, day)| columns! { code: link.code, domain: link.domain, day: day });
    write.insert("click_days", rows.collect(), OnConflict::Set(&format!("thinned = 0, {UNSUMMARISE}"))).await
}

fn total_row(file: i64, total: &Total) -> Columns<'static> {
    columns! {
        code: &total.code, domain: &total.domain, minute: minute_of(total.minute.as_millisecond()), file: file,
        clicks: total.clicks, bot_clicks: total.bot_clicks,
    }
}

fn sample_row(file: i64, click: &Click) -> Columns<'static> {
    let (visitor, text) = (&click.visitor, |text: &Option<String>| text.clone().unwrap_or_default());
    let mut row = columns! {
        file: file, line: click.line, code: &click.code, domain: &click.domain, minute: minute_of(click.time.as_millisecond()),
        weight: click.weight, bot: click.bot, network: text(&visitor.network), user_agent: text(&visitor.user_agent),
    };
    row.extend(
        Dimension::COLUMNS.split(", ").zip(Dimension::values(visitor).map(|value| text(value).into())),
    );
    row
}
