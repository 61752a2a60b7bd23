use anyhow::{Context, Result, ensure};
use clap::{Args, Subcommand};
use hopline_settings::LinkSettings;
use hopline_store::Store;
use serde_json::json;

use super::Output;
use crate::domains::{self, SETTINGS_BYTES, Settings};
use crate::links::{Links, with_scheme};

#[derive(Args)]
pub struct Domain {
    #[command(subcommand)]
    action: Action,
    #[command(flatten)]
    settings: LinkSettings,
}

#[derive(Subcommand)]
enum Action {
    /// Add a domain, or change the settings that are given. An empty value clears one
    Set(Set),
    /// List the domains
    List,
    /// Remove a domain that has no links
    Remove { host: String },
}

#[derive(Args)]
struct Set {
    /// A host name, or `default`
    host: String,
    /// Where a visit to / goes
    #[arg(long, value_name = "URL")]
    root_url: Option<String>,
    /// Where a visit to an unknown code goes; {code} stands for that code
    #[arg(long, value_name = "URL")]
    not_found_url: Option<String>,
    /// The file to serve as /robots.txt
    #[arg(long, value_name = "FILE")]
    robots_txt: Option<String>,
    /// The file to serve as /.well-known/apple-app-site-association
    #[arg(long, value_name = "FILE")]
    apple_app_site_association: Option<String>,
    /// The file to serve as /.well-known/assetlinks.json
    #[arg(long, value_name = "FILE")]
    asset_links: Option<String>,
    /// Send an unknown code on to the one link that has it in another letter case
    #[arg(long, value_name = "BOOL", num_args = 0..=1, require_equals = true, default_missing_value = "true")]
    ignore_case: Option<bool>,
}

impl Domain {
    pub(super) async fn run(self, store: &Store, output: Output) -> Result<()> {
        let links = Links::without_server(store, self.settings).await?;
        let all = domains::list(&links).await?;
        match self.action {
            Action::List => output.print(&all, all.iter().map(describe).collect::<String>()),
            Action::Remove { host } => {
                domains::remove(&links, &host).await?;
                output.print(json!({ "removed": host }), format_args!("Removed {host}"))
            }
            Action::Set(set) => {
                let host = domains::host_named(&set.host, &links.policy())?;
                // The default domain is listed first.
                let known = all.into_iter().find(|domain| host.is_empty() || domain.host == host);
                let settings = set.applied_to(known.map(|domain| domain.settings).unwrap_or_default())?;
                let domain = domains::set(&links, &set.host, settings).await?;
                output.print(&domain, describe(&domain))
            }
        }
    }
}

impl Set {
    fn applied_to(&self, old: Settings) -> Result<Settings> {
        fn choose<T>(
            given: &Option<String>,
            old: Option<T>,
            read: fn(&str) -> Result<T>,
        ) -> Result<Option<T>> {
            given.as_deref().map_or(Ok(old), |given| (!given.is_empty()).then(|| read(given)).transpose())
        }
        let url = |text: &str| Ok(with_scheme(text).into());
        let json =
            |file: &str| serde_json::from_str(&text_of(file)?).with_context(|| format!("{file} is not JSON"));
        Ok(Settings {
            root_url: choose(&self.root_url, old.root_url, url)?,
            not_found_url: choose(&self.not_found_url, old.not_found_url, url)?,
            robots_txt: choose(&self.robots_txt, old.robots_txt, text_of)?,
            apple_app_site_association: choose(
                &self.apple_app_site_association,
                old.apple_app_site_association,
                json,
            )?,
            asset_links: choose(&self.asset_links, old.asset_links, json)?,
            ignore_case: self.ignore_case.unwrap_or(old.ignore_case),
        })
    }
}

fn text_of(file: &str) -> Result<String> {
    let text = hopline_settings::read_text(file.as_ref()).with_context(|| format!("cannot use {file}"))?;
    ensure!(text.len() <= SETTINGS_BYTES, "{file} must be at most {SETTINGS_BYTES} bytes");
    Ok(text)
}

fn describe(domain: &domains::Domain) -> String {
    let settings = json!(domain.settings);
    let set =
        settings.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null() && **value != false);
    format!(
        "{}\n{}",
        domain.host,
        set.map(|(name, value)| format!("  {name}: {:.100}\n", value.to_string())).collect::<String>()
    )
}
