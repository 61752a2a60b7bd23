use anyhow::{Result, bail};
use clap::Subcommand;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use hopline_store::{ApiKey, Scope, Store};
use serde_json::{Value, json};

use super::{Output, Owner};
use crate::keys;
use crate::time::Time;

#[derive(Subcommand)]
pub enum Key {
    /// Make a key and print it. It cannot be shown again
    Create {
        /// What the key is for
        #[arg(value_parser = keys::name)]
        name: String,
        /// `read` and `write` reach the owner's links, `admin` everyone's
        #[arg(long, default_value = "write", value_parser = scope_parser())]
        scope: Scope,
        #[command(flatten)]
        owner: Owner,
    },
    /// List the keys
    List,
    /// Stop a key from working
    Revoke {
        /// The key's name, its id, or the key itself
        key: String,
    },
}

fn scope_parser() -> impl TypedValueParser<Value = Scope> {
    PossibleValuesParser::new(Scope::ALL.map(Scope::name))
        .try_map(|name| Scope::ALL.into_iter().find(|scope| scope.name() == name).ok_or("unknown scope"))
}

impl Key {
    pub(super) async fn run(self, store: &Store, output: Output) -> Result<()> {
        match self {
            Self::Create { name, scope, owner } => {
                let secret = keys::create(store, name, owner.owner, scope).await?;
                output.print(json!({ "key": secret }), &secret)
            }
            Self::List => {
                let keys = store.api_keys().await?;
                output.print(keys.iter().map(as_json).collect::<Vec<_>>(), table(&keys))
            }
            Self::Revoke { key } => {
                let keys = store.api_keys().await?;
                let key = find_active(&keys, &key)?;
                store.revoke_api_key(&key.id).await?;
                output.print(json!({ "revoked": key.id }), format_args!("Revoked {} ({})", key.name, key.id))
            }
        }
    }
}

fn find_active<'a>(keys: &'a [ApiKey], wanted: &str) -> Result<&'a ApiKey> {
    let is_wanted =
        |key: &&ApiKey| key.revoked_at.is_none() && (key.name == wanted || wanted.starts_with(&key.id));
    match keys.iter().filter(is_wanted).collect::<Vec<_>>()[..] {
        [key] => Ok(key),
        [] => bail!("no active key has that name or id; `hopline key list` shows them"),
        ref several => {
            let ids: Vec<_> = several.iter().map(|key| key.id.as_str()).collect();
            bail!("several keys are called {wanted}; give one of these ids: {}", ids.join(", "))
        }
    }
}

fn as_json(key: &ApiKey) -> Value {
    json!({
        "id": key.id,
        "name": key.name,
        "owner": key.owner,
        "scope": key.scope,
        "createdAt": Time(key.created_at),
        "revokedAt": key.revoked_at.map(Time),
    })
}

fn table(keys: &[ApiKey]) -> String {
    let width = keys.iter().map(|key| key.owner.chars().count()).max().unwrap_or_default().max("OWNER".len());
    let row = |[id, scope, state, created, owner, name]: [&str; 6]| {
        format!("{id:11}  {scope:5}  {state:7}  {created:10.10}  {owner:width$}  {name}\n")
    };
    let rows = keys.iter().map(|key| {
        let state = if key.revoked_at.is_some() { "revoked" } else { "active" };
        row([&key.id, key.scope.name(), state, &Time(key.created_at).to_string(), &key.owner, &key.name])
    });
    std::iter::once(row(["ID", "SCOPE", "STATE", "CREATED", "OWNER", "NAME"])).chain(rows).collect()
}
