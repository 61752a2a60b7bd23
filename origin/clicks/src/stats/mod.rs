//! Stats: what is asked of a sink, and the report made from its sums.

mod breakdown;
mod period;
mod sums;

use std::collections::BTreeMap;

pub use breakdown::{Breakdown, Details, Dimension, Share, Weights};
use hopline_resolve::{LinkKey, Millis};
pub use period::{Interval, Period, moment};
use serde::Serialize;
pub use sums::{Counts, Scope};
pub(crate) use sums::{QUARTER_MINUTES, Question, Sums};
use utoipa::ToSchema;

use crate::{MINUTE, Result, Sink};

pub struct Request {
    pub scope: Scope,
    pub period: Period,
    /// Break bots' clicks down rather than people's.
    pub bots: bool,
    /// The most values in a breakdown, and the most top links.
    pub limit: usize,
}

#[derive(Debug, Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct Stats {
    #[serde(flatten)]
    pub total: Counts,
    #[schema(format = DateTime)]
    pub from: String,
    #[schema(format = DateTime)]
    pub to: String,
    pub interval: Interval,
    /// Every bucket of the period, empty ones too. They add up to the totals.
    pub series: Vec<Bucket>,
    #[schema(value_type = BTreeMap<String, Breakdown>)]
    pub breakdowns: BTreeMap<Dimension, Breakdown>,
    /// The end of the latest minute counted from edge logs; the present if there have been none.
    #[schema(format = DateTime)]
    pub data_through: String,
    /// Most clicked first; empty for one link's stats.
    #[serde(skip)]
    pub top_links: Vec<(LinkKey, Counts)>,
}

#[derive(Debug, Serialize, ToSchema)]
pub struct Bucket {
    /// With the offset of the zone that was asked for.
    #[schema(format = DateTime)]
    pub start: String,
    #[serde(flatten)]
    pub counts: Counts,
}

impl Sink {
    pub async fn stats(&self, request: Request, now: Millis) -> Result<Stats> {
        let Request { scope, period, bots, limit } = request;
        let is_one_link = matches!(scope, Scope::Link(_));
        let question = Question { scope, minutes: period.minutes(), by_minute: period.needs_minutes(), bots };
        let mut sums = self.sums(&question).await?;
        let data_through = self.logs_through().await?.map_or(now, |through| through.min(now));

        let period = period.starting_by(sums.by_time.keys().next().copied());
        let total = sums.total();
        let of_interest = |counts: &Counts| if bots { counts.bot_clicks } else { counts.clicks };
        let mut top_links: Vec<_> =
            sums.by_link.drain().filter(|(_, counts)| !is_one_link && of_interest(counts) > 0).collect();
        top_links.sort_unstable_by(|(a, of_a), (b, of_b)| {
            of_interest(of_b).cmp(&of_interest(of_a)).then(a.cmp(b))
        });
        top_links.truncate(limit);
        Ok(Stats {
            total,
            from: period.format(period.minutes().start * MINUTE),
            to: period.format(period.minutes().end * MINUTE),
            interval: period.interval(),
            series: series(&period, &sums),
            breakdowns: sums.details.into_breakdowns(of_interest(&total), limit),
            data_through: period.format(data_through),
            top_links,
        })
    }
}

fn series(period: &Period, sums: &Sums) -> Vec<Bucket> {
    let starts: Vec<_> = period.bucket_starts().collect();
    let bucket = |start: &i64| Bucket { start: period.format(start * MINUTE), counts: Counts::default() };
    let mut series: Vec<_> = starts.iter().map(bucket).collect();
    for (minute, counts) in &sums.by_time {
        if let Some(bucket) =
            series.get_mut(starts.partition_point(|start| start <= minute).saturating_sub(1))
        {
            bucket.counts += *counts;
        }
    }
    series
}
