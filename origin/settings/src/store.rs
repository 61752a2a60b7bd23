use std::path::PathBuf;

use anyhow::{Context, Result, bail};
use clap::builder::{PathBufValueParser, TypedValueParser};
use etcetera::BaseStrategy;
use hopline_store::{Location, Migrate, Store};
use url::Url;

use crate::{Switch, non_empty};

const DATABASE_FILE: &str = "hopline.db";

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Store")]
pub struct StoreSettings {
    /// The folder that holds the SQLite store [default: ~/.local/share/hopline]
    #[arg(long, env = "HOPLINE_DATA", value_name = "DIR", global = true)]
    #[arg(value_parser = PathBufValueParser::new().map(with_home))]
    pub data: Option<PathBuf>,

    /// The database, as mysql://USER:PASSWORD@HOST:PORT/NAME or sqlite://FILE, in place of --data
    #[arg(long, env = "HOPLINE_DATABASE_URL", value_name = "URL", global = true, hide_env_values = true)]
    pub database_url: Option<String>,

    /// Bring the schema up to date on opening. Without it, run `hopline migrate`
    #[arg(long, env = "HOPLINE_AUTO_MIGRATE", global = true, switch = "true")]
    auto_migrate: bool,
}

impl StoreSettings {
    pub async fn open(&self) -> Result<Store> {
        Ok(Store::connect(
            &self.location()?,
            if self.auto_migrate { Migrate::AtStart } else { Migrate::Never },
        )
        .await?)
    }

    pub fn location(&self) -> Result<Location> {
        match non_empty(&self.database_url).filter(|url| url.starts_with("mysql:") && self.data.is_none()) {
            Some(url) => mysql_url(url)
                .map(Location::MySql)
                .map_err(|advice| anyhow::anyhow!("`database_url` is wrong: {advice}")),
            None => self.file().map(Location::Sqlite),
        }
    }

    fn file(&self) -> Result<PathBuf> {
        match (&self.data, non_empty(&self.database_url)) {
            (Some(_), Some(_)) => bail!("both `data` and `database_url` are set; keep one"),
            (Some(folder), None) => Ok(folder.join(DATABASE_FILE)),
            (None, Some(url)) => {
                let file = url.strip_prefix("sqlite://").or(url.strip_prefix("sqlite:"));
                let file =
                    file.filter(|file| !file.is_empty() && !file.starts_with(':') && !file.contains('?'));
                Ok(file.context("`database_url` must be mysql://USER:PASSWORD@HOST:PORT/NAME, or sqlite://FILE with no options")?.into())
            }
            (None, None) => {
                let home = etcetera::choose_base_strategy().context("there is no home folder; set --data")?;
                Ok(home.data_dir().join("hopline").join(DATABASE_FILE))
            }
        }
    }

    /// The flag that makes another command open this store.
    pub fn as_flag(&self) -> String {
        match (&self.data, non_empty(&self.database_url)) {
            (Some(folder), _) => format!(" --data {}", shell_words::quote(&folder.to_string_lossy())),
            (None, Some(_)) => " --database-url URL".into(),
            (None, None) => String::new(),
        }
    }
}

/// No shell expands `~` in a settings file or a service unit.
fn with_home(path: PathBuf) -> PathBuf {
    path.strip_prefix("~").ok().zip(std::env::home_dir()).map_or(path.clone(), |(rest, home)| home.join(rest))
}

pub fn mysql_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text).ok().filter(|url| url.scheme() == "mysql" && url.has_host());
    url.ok_or("give mysql://USER:PASSWORD@HOST:PORT/NAME, with the password percent-encoded")
}
