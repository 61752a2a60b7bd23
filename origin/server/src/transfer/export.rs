//! Every link with every setting, in a form that an import reads back.

use std::sync::Arc;

use futures_util::{Stream, StreamExt, stream};
use hopline_clicks::Sink;
use hopline_resolve::LinkKey;
use hopline_store::{Link, Stage, Walk};
use serde::{Deserialize, Serializer};
use serde_json::{Value, json};

use super::cells;
use super::columns::Field;
use crate::formula;
use crate::http::Problem;
use crate::links::Links;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Format {
    #[default]
    Csv,
    Jsonl,
}

const FIELDS: [Field; 24] = [
    Field::ShortCode,
    Field::Domain,
    Field::ShortUrl,
    Field::LongUrl,
    Field::Title,
    Field::Tags,
    Field::Status,
    Field::StatusReason,
    Field::Owner,
    Field::CreatedAt,
    Field::Clicks,
    Field::ExpiresAt,
    Field::StartsAt,
    Field::ExpiredUrl,
    Field::RedirectStatus,
    Field::ForwardQuery,
    Field::ForwardPath,
    Field::Rules,
    Field::Split,
    Field::PasswordHash,
    Field::MaxClicks,
    Field::UsedClicks,
    Field::Review,
    Field::Purged,
];

type Values = [Value; FIELDS.len()];

/// Deleted links are among them, so that their codes stay out of use. One owner's export leaves out what
/// only admins see.
pub fn export(
    links: Arc<Links>,
    sink: Sink,
    owner: Option<String>,
    format: Format,
) -> impl Stream<Item = Result<Vec<u8>, Problem>> + Send + 'static {
    let header =
        (format == Format::Csv).then(|| Ok(format!("{}\n", FIELDS.map(Field::name).join(",")).into_bytes()));
    let cursor = owner.map_or(Cursor::All(None), |owner| Cursor::Owner(links.store.links_of(&owner), owner));
    let pages = stream::try_unfold(Exporter { links, sink, cursor, format }, |mut exporter| async move {
        Ok(exporter.next_page().await?.map(|page| (page, exporter)))
    });
    stream::iter(header).chain(pages)
}

enum Cursor {
    All(Option<LinkKey>),
    Owner(Walk, String),
}

struct Exporter {
    links: Arc<Links>,
    sink: Sink,
    cursor: Cursor,
    format: Format,
}

impl Exporter {
    async fn next_page(&mut self) -> Result<Option<Vec<u8>>, Problem> {
        let Some(page) = self.next_links().await? else { return Ok(None) };
        let clicks = self.sink.clicks(&page.iter().map(|link| link.key.clone()).collect::<Vec<_>>()).await?;
        let rows =
            page.into_iter().map(|link| self.values(clicks.get(&link.key).copied().unwrap_or(0), link));
        let bytes = match self.format {
            Format::Csv => as_csv(rows),
            Format::Jsonl => as_json_lines(rows),
        };
        bytes.map(Some).map_err(Problem::unavailable)
    }

    async fn next_links(&mut self) -> Result<Option<Vec<Link>>, Problem> {
        match &mut self.cursor {
            Cursor::All(after) => {
                let page = self.links.store.links_from(after.as_ref()).await?;
                *after = page.last().map(|link| link.key.clone());
                Ok(after.is_some().then_some(page))
            }
            Cursor::Owner(walk, owner) => {
                let Some(keys) = walk.next_page().await? else { return Ok(None) };
                let mut links = self.links.store.links(&keys).await?;
                Ok(Some(
                    keys.iter()
                        .filter_map(|key| links.remove(key))
                        .filter(|link| link.owner == *owner)
                        .collect(),
                ))
            }
        }
    }

    /// In the order of [`FIELDS`].
    fn values(&self, clicks: u64, link: Link) -> Values {
        let review = json!(link.review.as_ref().filter(|_| matches!(self.cursor, Cursor::All(_))));
        let (hash, used_clicks, is_purged) =
            (json!(link.content.password_hash), link.used_clicks, link.stage >= Stage::Purged);
        let view = self.links.view_of_new(link);
        [
            json!(view.short_code),
            json!(view.domain.as_deref().unwrap_or(crate::domains::DEFAULT)),
            json!(view.short_url),
            json!(view.long_url),
            json!(view.title),
            json!(view.tags),
            json!(view.status),
            json!(view.status_reason),
            json!(view.owner),
            json!(view.created_at),
            json!(clicks),
            json!(view.expires_at),
            json!(view.starts_at),
            json!(view.expired_url),
            json!(view.redirect_status),
            json!(view.forward_query),
            json!(view.forward_path),
            json!(view.rules),
            json!(view.split),
            hash,
            json!(view.max_clicks),
            json!(used_clicks),
            review,
            json!(is_purged),
        ]
    }
}

fn as_json_lines(rows: impl Iterator<Item = Values>) -> anyhow::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let names = FIELDS.map(Field::name);
    for values in rows {
        serde_json::Serializer::new(&mut bytes).collect_map(names.iter().zip(values))?;
        bytes.push(b'\n');
    }
    Ok(bytes)
}

fn as_csv(rows: impl Iterator<Item = Values>) -> anyhow::Result<Vec<u8>> {
    let mut table = csv::Writer::from_writer(Vec::new());
    for values in rows {
        for (field, value) in FIELDS.into_iter().zip(values) {
            let text = match value {
                Value::Null => String::new(),
                Value::String(text) => text,
                tags if field == Field::Tags => cells::joined(&Vec::<String>::deserialize(tags)?),
                Value::Array(items) if items.is_empty() => String::new(),
                other => other.to_string(),
            };
            table.write_field(formula::guarded(&text).as_bytes())?;
        }
        table.write_record(None::<&[u8]>)?;
    }
    Ok(table.into_inner()?)
}
