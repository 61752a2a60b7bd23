use std::fmt;
use std::str::FromStr;

use clap::builder::BoolishValueParser;

const PERIODS: [(&str, u32); 4] = [("second", 1), ("minute", 60), ("hour", 3_600), ("day", 86_400)];

/// So many in a period, or `off`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rate {
    Off,
    Per { count: u32, seconds: u32 },
}

impl FromStr for Rate {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let rate = |(count, period): (&str, &str)| {
            let (_, seconds) = PERIODS.into_iter().find(|(name, _)| *name == period.trim())?;
            Some(Self::Per { count: count.trim().parse().ok().filter(|count| *count > 0)?, seconds })
        };
        (text == "off")
            .then_some(Self::Off)
            .or_else(|| rate(text.split_once('/')?))
            .ok_or("give `off`, or a number per second, minute, hour or day, such as 100/minute")
    }
}

impl fmt::Display for Rate {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        let Self::Per { count, seconds } = self else { return formatter.write_str("off") };
        let (period, _) = PERIODS.into_iter().find(|(_, length)| length == seconds).ok_or(fmt::Error)?;
        write!(formatter, "{count}/{period}")
    }
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Rate limits")]
pub struct LimitSettings {
    /// `off` lifts all the limits below
    #[arg(long, env = "HOPLINE_RATE_LIMITS", value_name = "on|off", default_value = "on")]
    #[arg(action = clap::ArgAction::Set, value_parser = BoolishValueParser::new(), hide_possible_values = true)]
    pub rate_limits: bool,

    /// API requests with one key
    #[arg(long, env = "HOPLINE_LIMIT_REQUESTS", value_name = "RATE", default_value = "6000/minute")]
    pub limit_requests: Rate,

    /// Aliases that one key asks for, taken ones included
    #[arg(long, env = "HOPLINE_LIMIT_ALIASES", value_name = "RATE", default_value = "1000/hour")]
    pub limit_aliases: Rate,

    /// Links that one owner makes
    #[arg(long, env = "HOPLINE_LIMIT_LINKS", value_name = "RATE", default_value = "1000000/day")]
    pub limit_links: Rate,

    /// Anonymous links from one address
    #[arg(long, env = "HOPLINE_LIMIT_ANONYMOUS", value_name = "RATE", default_value = "10/hour")]
    pub limit_anonymous: Rate,

    /// Visits to unknown codes from one address
    #[arg(long, env = "HOPLINE_LIMIT_MISSES", value_name = "RATE", default_value = "100/minute")]
    pub limit_misses: Rate,

    /// Abuse reports from one address
    #[arg(long, env = "HOPLINE_LIMIT_REPORTS", value_name = "RATE", default_value = "20/hour")]
    pub limit_reports: Rate,
}
