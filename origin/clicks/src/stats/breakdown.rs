//! From the weights of sampled clicks to estimates with an interval.

use std::collections::BTreeMap;

use foldhash::HashMap;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Error, Result, Visitor};

const Z_95: f64 = 1.959_964;

/// The order is stored, in summaries: add to the end.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum Dimension {
    Country,
    City,
    Referrer,
    Device,
    Browser,
    Os,
    EdgeLocation,
}

impl Dimension {
    pub const ALL: [Self; 7] = [
        Self::Country,
        Self::City,
        Self::Referrer,
        Self::Device,
        Self::Browser,
        Self::Os,
        Self::EdgeLocation,
    ];
    pub(crate) const COLUMNS: &str = "country, city, referrer, device, browser, os, edge_location";

    pub(crate) fn values(visitor: &Visitor) -> [&Option<String>; 7] {
        let Visitor { country, city, referrer, device, browser, os, edge_location, .. } = visitor;
        [country, city, referrer, device, browser, os, edge_location]
    }
}

/// Sums over some sampled clicks: of those with weight 1, of the other weights, and of each other
/// weight times one less than itself, which estimates the variance.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Weights(u64, u64, u64);

impl Weights {
    pub fn of(clicks: u64, weight: u32) -> Self {
        let weight = u64::from(weight);
        if weight == 1 {
            Self(clicks, 0, 0)
        } else {
            Self(0, clicks * weight, (clicks * weight).saturating_mul(weight - 1))
        }
    }

    fn add(&mut self, other: Self) {
        *self = Self(self.0 + other.0, self.1 + other.1, self.2.saturating_add(other.2));
    }
}

/// Weights by dimension and value; the empty value is "unknown".
#[derive(Default)]
pub struct Details([HashMap<String, Weights>; Dimension::ALL.len()]);

#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct Breakdown {
    /// True if every click kept its details. Otherwise each value is an estimate.
    pub exact: bool,
    /// Most clicks first.
    pub values: Vec<Share>,
    /// The clicks of the values beyond the limit.
    pub other: u64,
}

#[derive(Debug, PartialEq, Serialize, ToSchema)]
pub struct Share {
    /// Null for unknown.
    pub value: Option<String>,
    /// The sum of the weights.
    pub clicks: u64,
    /// The lower end of the 95% interval.
    pub low: u64,
    /// The upper end of the 95% interval.
    pub high: u64,
}

impl Details {
    pub fn add(&mut self, dimension: usize, value: &str, weights: Weights) {
        match self.0[dimension].get_mut(value) {
            Some(sum) => sum.add(weights),
            None => drop(self.0[dimension].insert(value.into(), weights)),
        }
    }

    pub(crate) fn to_bytes(&self) -> Result<Vec<u8>> {
        postcard::to_stdvec(&Vec::from_iter(self.0.iter().map(Vec::from_iter))).map_err(Error::new)
    }

    pub(crate) fn add_bytes(&mut self, bytes: &[u8]) -> Result<()> {
        let stored: Vec<Vec<(&str, Weights)>> = postcard::from_bytes(bytes).map_err(Error::new)?;
        for (dimension, values) in (0..Dimension::ALL.len()).zip(stored) {
            values.into_iter().for_each(|(value, weights)| self.add(dimension, value, weights));
        }
        Ok(())
    }

    /// `total` is the exact number of the clicks that were sampled from.
    pub fn into_breakdowns(self, total: u64, limit: usize) -> BTreeMap<Dimension, Breakdown> {
        Dimension::ALL.into_iter().zip(self.0.map(|values| breakdown(values, total, limit))).collect()
    }
}

fn breakdown(values: HashMap<String, Weights>, total: u64, limit: usize) -> Breakdown {
    let mut all = Weights::default();
    values.values().for_each(|weights| all.add(*weights));
    let uncertain = total.saturating_sub(all.0);
    let share = |(value, weights): (String, Weights)| {
        let (clicks, (low, high)) = (weights.0 + weights.1, interval(weights, all, uncertain));
        let (low, high) = ((weights.0 + low).min(clicks), (weights.0 + high).max(clicks));
        Share { value: Some(value).filter(|value| !value.is_empty()), clicks, low, high }
    };
    let mut values: Vec<_> = values.into_iter().map(share).collect();
    values.sort_unstable_by(|a, b| b.clicks.cmp(&a.clicks).then_with(|| a.value.cmp(&b.value)));
    let other = values.drain(limit.min(values.len())..).map(|share| share.clicks).sum();
    Breakdown { exact: all.0 == total && all.1 == 0, values, other }
}

/// How many of the `uncertain` clicks, those not kept with weight 1, have this value.
///
/// This is the score interval: every n for which the estimate lies within 1.96 standard deviations of n.
/// The usual estimate ± 1.96 deviations is far too narrow when few clicks were sampled, and empty at none.
fn interval(value: Weights, all: Weights, uncertain: u64) -> (u64, u64) {
    let Some(Weights(_, sum, variance)) = [value, all].into_iter().find(|weights| weights.1 > 0) else {
        return (0, uncertain);
    };
    let (estimate, variance_per_click) = (value.1 as f64, variance as f64 / sum as f64);
    let shift = Z_95 * Z_95 * variance_per_click / 2.0;
    let spread = (2.0 * shift * estimate + shift * shift).sqrt();
    let bound = |end: f64| (end.round() as u64).min(uncertain);
    (bound(estimate + shift - spread), bound(estimate + shift + spread))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Sampling;
    use crate::sampling::FileId;

    /// Samples a file whose clicks cycle through `pattern`, and breaks it down by that value.
    fn sampled(seed: u32, pattern: &[u8], clicks: u32) -> Breakdown {
        let (file, mut details) = (FileId::of(&format!("{seed}.log.gz")), Details::default());
        for (line, value) in (0..clicks).zip(pattern.iter().cycle()) {
            if let Some(weight) = Sampling::default().weight(line, file, line) {
                details.add(0, &value.to_string(), Weights::of(1, weight));
            }
        }
        details.into_breakdowns(clicks.into(), 10).remove(&Dimension::Country).unwrap()
    }

    #[test]
    fn a_quiet_link_is_exact() {
        let expected =
            |value: &str, clicks| Share { value: Some(value.into()), clicks, low: clicks, high: clicks };
        let values = vec![expected("1", 6), expected("2", 3)];
        assert_eq!(sampled(0, &[1, 1, 2], 9), Breakdown { exact: true, values, other: 0 });
        assert!(!sampled(0, &[1, 1, 2], 11).exact);
    }

    #[test]
    fn intervals_hold_the_truth_about_95_times_in_100_and_estimates_are_unbiased() {
        const SEEDS: u32 = 1_000;
        for clicks in [2_000, 10_000] {
            let breakdowns: Vec<_> =
                (0..SEEDS).map(|seed| sampled(seed, &[1, 1, 1, 1, 1, 1, 2, 2, 2, 3], clicks)).collect();
            for (value, tenths) in [("1", 6), ("2", 3), ("3", 1)] {
                let truth = u64::from(clicks) * tenths / 10;
                let shares = || {
                    breakdowns
                        .iter()
                        .flat_map(|all| &all.values)
                        .filter(|share| share.value.as_deref() == Some(value))
                };
                let held = shares().filter(|share| (share.low..=share.high).contains(&truth)).count();
                let mean = shares().map(|share| share.clicks).sum::<u64>() as f64 / f64::from(SEEDS);
                println!("{truth} of {clicks} clicks: held {held} times in {SEEDS}, mean estimate {mean}");
                assert!((930..=975).contains(&held) && (mean / truth as f64 - 1.0).abs() < 0.06);
            }
        }
    }
}
