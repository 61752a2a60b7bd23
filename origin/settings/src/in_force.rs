//! Every setting of both binaries with its value and where that came from, fit to paste into a report.

use std::collections::BTreeMap;
use std::fmt;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Args, Command, CommandFactory, FromArgMatches};
use hopline_store::sql::json;
use serde::Serialize;

use crate::AllSettings;

const HIDDEN: &str = "(hidden)";

#[derive(Serialize)]
pub struct InForce(BTreeMap<String, Setting>);

#[derive(Serialize)]
struct Setting {
    values: Vec<String>,
    source: &'static str,
}

impl Args for InForce {
    fn augment_args(command: Command) -> Command {
        command.args(AllSettings::command().get_arguments().filter(|arg| !arg.is_global_set()))
    }

    fn augment_args_for_update(command: Command) -> Command {
        Self::augment_args(command)
    }
}

impl FromArgMatches for InForce {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        let setting = |arg: &Arg| (arg.get_id().to_string(), Setting::of(arg, matches));
        Ok(Self(AllSettings::command().get_arguments().map(setting).collect()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        Self::from_arg_matches(matches).map(|settings| *self = settings)
    }
}

impl Setting {
    fn of(arg: &Arg, matches: &ArgMatches) -> Self {
        let id = arg.get_id().as_str();
        let raw = matches.get_raw(id).filter(|_| crate::file::outranked(matches) != Some(id));
        let raw: Vec<_> = raw.into_iter().flatten().collect();
        let source = match matches.value_source(id) {
            _ if raw.is_empty() => "not set",
            Some(ValueSource::CommandLine) => "flag",
            Some(ValueSource::EnvVariable) => "variable",
            // The file's values arrive as defaults.
            _ if arg.get_default_values().iter().eq(&raw) => "default",
            _ => "file",
        };
        let shown = |value: &str| match arg.is_hide_env_values_set() {
            false => value.to_owned(),
            true => id.ends_with("_url").then(|| without_secrets(value)).flatten().unwrap_or(HIDDEN.into()),
        };
        Self { values: raw.iter().map(|value| shown(&value.to_string_lossy())).collect(), source }
    }
}

/// Cuts rather than parses, since a password that is not percent-encoded would pass for a host or a path.
fn without_secrets(url: &str) -> Option<String> {
    let (scheme, rest) = url.split_once("://")?;
    let (login, place) = rest.rsplit_once('@').unwrap_or(("", rest));
    if login.contains(['?', '/']) {
        return None;
    }
    // A webhook's path is often its secret.
    let ends: &[char] = if scheme.starts_with("http") { &['/', '?'] } else { &['?'] };
    let (kept, cut) = place.split_at(place.find(ends).unwrap_or(place.len()));
    let login = if login.is_empty() { "" } else { "…@" };
    Some(format!("{scheme}://{login}{kept}{}", if cut.len() > 1 { "/…" } else { "" }))
}

impl fmt::Display for InForce {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        for (key, Setting { values, source }) in &self.0 {
            match &values[..] {
                [] => writeln!(formatter, "# {key} is not set")?,
                [value] => writeln!(formatter, "{key} = {}  # {source}", json(value))?,
                _ => writeln!(formatter, "{key} = {}  # {source}", json(values))?,
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_url_keeps_only_what_cannot_be_a_secret() {
        for (url, shown) in [
            ("mysql://me:p@ss#1@db:3306/links?ssl-key=k", Some("mysql://…@db:3306/links/…")),
            ("redis://cache:6379", Some("redis://cache:6379")),
            ("https://hooks.example/T0/secret", Some("https://hooks.example/…")),
            ("https://hooks.example/?token=a@secret", None),
            ("mysql://me:12/34@db/links", None),
        ] {
            assert_eq!(without_secrets(url).as_deref(), shown);
        }
    }
}
