//! A report as one table, which a spreadsheet can filter by its first column.

use std::borrow::Cow;

use hopline_clicks::stats::{Counts, Dimension};
use serde::Serialize;

use super::Report;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Row<'a> {
    section: Section,
    value: Cow<'a, str>,
    clicks: Option<u64>,
    bot_clicks: Option<u64>,
    exact: bool,
    low: Option<u64>,
    high: Option<u64>,
}

#[derive(Clone, Copy, Serialize)]
#[serde(rename_all = "camelCase")]
enum Section {
    Total,
    Series,
    Link,
    #[serde(untagged)]
    Breakdown(Dimension),
}

/// `bots` says whose clicks the breakdowns are of.
pub fn table(report: &Report, bots: bool) -> anyhow::Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    let stats = &report.stats;
    table.serialize(counted(Section::Total, "", stats.total))?;
    for bucket in &stats.series {
        table.serialize(counted(Section::Series, &bucket.start, bucket.counts))?;
    }
    for link in report.top_links.iter().flatten() {
        table.serialize(counted(Section::Link, &link.short_url, link.counts))?;
    }
    for (dimension, breakdown) in &stats.breakdowns {
        let row = |value, clicks, low, high| Row {
            section: Section::Breakdown(*dimension),
            value,
            clicks: (!bots).then_some(clicks),
            bot_clicks: bots.then_some(clicks),
            exact: breakdown.exact,
            low,
            high,
        };
        for share in &breakdown.values {
            let value = crate::formula::guarded(share.value.as_deref().unwrap_or("(unknown)"));
            table.serialize(row(value, share.clicks, Some(share.low), Some(share.high)))?;
        }
        if breakdown.other > 0 {
            table.serialize(row("(other)".into(), breakdown.other, None, None))?;
        }
    }
    Ok(table.into_inner()?)
}

fn counted(section: Section, value: &str, counts: Counts) -> Row<'_> {
    let (clicks, bot_clicks) = (Some(counts.clicks), Some(counts.bot_clicks));
    Row { section, value: value.into(), clicks, bot_clicks, exact: true, low: None, high: None }
}
