use clap::{Args, ValueEnum};
use serde::Deserialize;

#[derive(Clone, Default, Args)]
pub struct ImportOptions {
    /// Change no link: show what would happen, and what publishing it would take
    #[arg(long)]
    pub dry_run: bool,
    /// The domain for rows that name none, or one that is not configured: a host, or `default`
    #[arg(long, value_name = "HOST")]
    pub domain: Option<String>,
    /// What a column holds, such as Ziel=longUrl or Notes=ignore; give it again for more
    #[arg(long, value_name = "COLUMN=FIELD")]
    pub map: Vec<String>,
    /// How to read a date such as 01/02/2030
    #[arg(long, value_enum, value_name = "ORDER")]
    pub date_order: Option<DateOrder>,
    /// The zone of dates that have none, such as Europe/Berlin [default: UTC]
    #[arg(long, value_name = "ZONE")]
    pub time_zone: Option<String>,
    /// The encoding of a file with no byte-order mark, such as windows-1252 [default: UTF-8]
    #[arg(long, value_name = "NAME")]
    pub encoding: Option<String>,
    /// Gives every link to the caller, even an admin.
    #[arg(skip)]
    pub ignore_owners: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum DateOrder {
    #[value(alias = "dmy")]
    DayFirst,
    #[value(alias = "mdy")]
    MonthFirst,
}
