use std::num::{NonZeroU32, NonZeroU64};

use anyhow::{Result, ensure};
use clap::ValueEnum;
use hopline_kv_sync::client::Https;
use hopline_kv_sync::{Mirror, Namespace, Options, Policy};
use hopline_store::Store;

/// What Cloudflare's free plan allows.
const FREE_DAILY_WRITES: u64 = 1_000;
/// A first fill then fits in one day's writes, with some left for the links that follow.
const DEFAULT_HOT_KEYS: u32 = 500;

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum)]
enum Publish {
    /// Every link
    All,
    /// Only the links with the most clicks in the last seven days
    Hot,
}

#[derive(Clone, Debug, clap::Args)]
#[command(next_help_heading = "Workers KV")]
pub struct PublishingSettings {
    /// The base URL of the KV namespace to publish to; several are mirrors
    #[arg(long, env = "HOPLINE_KV_URL", value_name = "URL", value_delimiter = ',')]
    pub kv_url: Vec<Namespace>,

    /// A Cloudflare API token that may edit Workers KV; or one for each URL
    #[arg(
        long,
        env = "HOPLINE_KV_TOKEN",
        value_name = "TOKEN",
        value_delimiter = ',',
        hide_env_values = true
    )]
    kv_token: Vec<String>,

    /// Which links to publish [default: all]
    #[arg(long, env = "HOPLINE_PUBLISH")]
    publish: Option<Publish>,

    /// With `--publish hot`, the most keys in KV [default: 500]
    #[arg(long, env = "HOPLINE_KV_HOT_KEYS", value_name = "KEYS")]
    kv_hot_keys: Option<NonZeroU32>,

    /// The most writes in a UTC day, and the most deletes [default: 1000 with `--publish hot`, else no limit]
    #[arg(long, env = "HOPLINE_KV_DAILY_WRITES", value_name = "KEYS")]
    kv_daily_writes: Option<NonZeroU64>,

    /// The pause between the background check's reads of 100 keys; 0 turns it off
    #[arg(long, env = "HOPLINE_KV_CHECK_SECONDS", value_name = "SECONDS", default_value_t = 300)]
    kv_check_seconds: u32,

    /// How long KV may take to show a write before a check calls that drift
    #[arg(long, env = "HOPLINE_KV_LAG_SECONDS", value_name = "SECONDS", default_value_t = 70)]
    kv_lag_seconds: u16,
}

impl PublishingSettings {
    /// `None` if nothing about it is set.
    pub fn policy(&self) -> Result<Option<Policy>> {
        let hot = self.publish == Some(Publish::Hot);
        ensure!(hot || self.kv_hot_keys.is_none(), "`kv_hot_keys` needs `publish = \"hot\"`");
        let policy = Policy {
            hot_keys: hot.then(|| self.kv_hot_keys.map_or(DEFAULT_HOT_KEYS, NonZeroU32::get) as usize),
            daily_writes: self.kv_daily_writes.map(NonZeroU64::get).or(hot.then_some(FREE_DAILY_WRITES)),
        };
        Ok((self.publish.is_some() || self.kv_daily_writes.is_some()).then_some(policy))
    }

    pub fn mirrors(&self, store: &Store) -> Result<Vec<Mirror<Store, Https>>> {
        let (count, tokens) = (self.kv_url.len(), &self.kv_token);
        ensure!(tokens.len() <= 1 || tokens.len() == count, "give one `kv_token`, or one for each `kv_url`");
        let usual = Options::default();
        let options = Options {
            lag: i64::from(self.kv_lag_seconds) * 1_000,
            // Mirrors may share one account's calls.
            live_gap: usual.live_gap * count as i64,
            check_interval: (self.kv_check_seconds > 0).then(|| i64::from(self.kv_check_seconds) * 1_000),
            ..usual
        };
        let mirror = |(index, namespace): (usize, &Namespace)| {
            let id = &namespace.id;
            ensure!(
                self.kv_url[..index].iter().all(|other| other.id != *id),
                "`kv_url` names the namespace {id} twice"
            );
            let token = tokens
                .get(index)
                .or(tokens.first())
                .map(|token| token.trim())
                .filter(|token| !token.is_empty());
            Ok(Mirror::new(store.clone(), Https::new(namespace, token)?, namespace.clone(), options.clone()))
        };
        self.kv_url.iter().enumerate().map(mirror).collect()
    }
}
