//! Reads `hopline.toml` into the defaults of the command line's arguments.

use std::cmp::Ordering;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use clap::error::{ContextKind, ContextValue};
use clap::{Arg, ArgMatches, Args, Command, CommandFactory, FromArgMatches, Parser};
use toml::Value;

use crate::AllSettings;
use crate::process::LogSettings;

const DEFAULT_FILE: &str = "hopline.toml";

const PATHS: [&str; 4] = ["HOPLINE_DATA", "HOPLINE_GEOIP_FILE", "HOPLINE_BLOCK_LISTS", "HOPLINE_ALLOW_LISTS"];

/// Values by the name of their variable.
type Defaults = BTreeMap<String, Vec<String>>;

/// A binary's own arguments, and those that both have.
pub fn command<Cli: CommandFactory>() -> Command {
    let config = Arg::new("config")
        .long("config")
        .env("HOPLINE_CONFIG")
        .value_name("FILE")
        .value_parser(clap::value_parser!(PathBuf))
        .global(true)
        .help("The settings file [default: hopline.toml in the current folder, if there is one]");
    LogSettings::augment_args(Cli::command().arg(config))
}

pub fn parse<Cli: Parser>() -> Result<(Cli, LogSettings)> {
    let command = command::<Cli>();
    let named = matches_of(with_defaults(command.clone(), &Defaults::new())).remove_one::<PathBuf>("config");
    let defaults = match named.or_else(|| Some(DEFAULT_FILE.into()).filter(|file: &PathBuf| file.exists())) {
        Some(file) => read(&file).with_context(|| format!("cannot use {}", file.display()))?,
        None => Defaults::new(),
    };
    let mut matches = matches_of(with_defaults(command, &defaults));
    if let Some(id) = outranked(&matches) {
        matches.try_clear_id(id)?;
    }
    Ok((Cli::from_arg_matches(&matches)?, LogSettings::from_arg_matches(&matches)?))
}

/// These two are one choice, so the usual precedence holds between them.
pub fn outranked(matches: &ArgMatches) -> Option<&'static str> {
    match matches.value_source("data").cmp(&matches.value_source("database_url")) {
        Ordering::Less => Some("data"),
        Ordering::Greater => Some("database_url"),
        Ordering::Equal => None,
    }
}

fn matches_of(command: Command) -> ArgMatches {
    command.try_get_matches().unwrap_or_else(|error| without_urls(error).exit())
}

/// A URL may hold a password, and errors end up in logs.
fn without_urls(mut error: clap::Error) -> clap::Error {
    if error.get(ContextKind::InvalidValue).is_some_and(|value| value.to_string().contains("://")) {
        error.insert(ContextKind::InvalidValue, ContextValue::String("…".into()));
    }
    error
}

fn read(file: &Path) -> Result<Defaults> {
    let text = crate::read_text(file)?;
    let known = AllSettings::command();
    let mut defaults = Defaults::new();
    for (key, value) in text.parse::<toml::Table>()? {
        let variable = format!("HOPLINE_{}", key.to_uppercase().replace('-', "_"));
        let Some(setting) =
            known.get_arguments().find(|arg| arg.get_env().is_some_and(|env| *env == *variable))
        else {
            bail!("unknown key `{key}`; docs/settings.md lists the keys");
        };
        let mut values =
            as_arguments(value).with_context(|| format!("`{key}` must be text, a number or a list"))?;
        check(setting, &values).with_context(|| format!("`{key}` has a wrong value"))?;
        // The file must mean the same from whichever folder a command is run.
        if let (true, Some(folder)) = (PATHS.contains(&variable.as_str()), file.parent()) {
            for path in values.iter_mut().filter(|path| !path.starts_with("~/")) {
                *path = folder.join(&path).to_string_lossy().into();
            }
        }
        ensure!(defaults.insert(variable, values).is_none(), "`{key}` is set twice");
    }
    Ok(defaults)
}

fn as_arguments(value: Value) -> Option<Vec<String>> {
    let scalar = |value| match value {
        Value::String(text) => Some(text),
        Value::Integer(number) => Some(number.to_string()),
        Value::Float(number) => Some(number.to_string()),
        Value::Boolean(flag) => Some(flag.to_string()),
        Value::Datetime(_) | Value::Array(_) | Value::Table(_) => None,
    };
    match value {
        Value::Array(items) => items.into_iter().map(scalar).collect(),
        value => Some(vec![scalar(value)?]),
    }
}

/// Parses the values as flags now, since clap takes a wrong default for a bug in the program.
fn check(setting: &Arg, values: &[String]) -> Result<()> {
    let flags = values.iter().map(|value| format!("--{}={value}", setting.get_long().unwrap_or_default()));
    let alone = Command::new("").no_binary_name(true).arg(setting.clone().env(None));
    if let Err(error) = alone.try_get_matches_from(flags) {
        let message = without_urls(error).to_string();
        bail!("{}", message.trim_start_matches("error: ").split("\n\n").next().unwrap_or_default());
    }
    Ok(())
}

fn with_defaults(command: Command, defaults: &Defaults) -> Command {
    command
        .mut_args(|mut arg| {
            let Some(variable) = arg.get_env().map(|env| env.to_string_lossy().into_owned()) else {
                return arg;
            };
            if let Some(values) = defaults.get(&variable) {
                arg = arg.default_values(values).hide_default_value(true);
            }
            // An empty value is how deployments leave a variable unset.
            if std::env::var_os(variable).is_some_and(|value| value.is_empty()) { arg.env(None) } else { arg }
        })
        .mut_subcommands(|subcommand| with_defaults(subcommand, defaults))
}
