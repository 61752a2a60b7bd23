//! Finds the link that is furthest above its usual rate.

use std::collections::HashMap;

use hopline_resolve::{LinkKey, Millis};
use serde::{Deserialize, Serialize};

use super::{Sink, sql};
use crate::{DAY_MINUTES, Minute, Result, minute_of};

const RECENT_MINUTES: Minute = 10;
const USUAL_DAYS: i64 = 7;
/// Without a floor, a new link's first click would be a surge.
const LEAST_USUAL_A_MINUTE: f64 = 1.0;
const MOST_COMPARED: i64 = 500;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Surge {
    pub link: LinkKey,
    /// People's clicks a minute lately, over their mean in the week before today.
    pub ratio: f64,
}

impl Sink {
    pub async fn surge(&self, now: Millis) -> Result<Option<Surge>> {
        let (since, today) = (minute_of(now) - RECENT_MINUTES, minute_of(now) / DAY_MINUTES);
        let busiest = match &self.clickhouse {
            Some(clickhouse) => clickhouse.busiest(since, MOST_COMPARED).await?,
            None => sql::busiest(&self.store, since, MOST_COMPARED).await?,
        };
        let links: Vec<_> = busiest.iter().map(|(link, _)| link.clone()).collect();
        let mut earlier = HashMap::<LinkKey, u64>::new();
        for ((link, day), clicks) in self.daily_clicks(&links, today - USUAL_DAYS).await? {
            *earlier.entry(link).or_default() += if day < today { clicks } else { 0 };
        }
        let surge = |(link, clicks): (LinkKey, u64)| {
            let usual =
                earlier.get(&link).copied().unwrap_or_default() as f64 / (USUAL_DAYS * DAY_MINUTES) as f64;
            Surge { link, ratio: clicks as f64 / RECENT_MINUTES as f64 / usual.max(LEAST_USUAL_A_MINUTE) }
        };
        Ok(busiest.into_iter().map(surge).max_by(|a, b| a.ratio.total_cmp(&b.ratio)))
    }
}
