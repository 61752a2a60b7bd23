//! Who changed a link, what, and when.

use hopline_store::Link;
use serde::Serialize;
use serde_json::{Value, json};
use utoipa::ToSchema;

use super::Links;
use crate::http::Problem;
use crate::time::Time;

const PAGE: u32 = 100;

#[derive(Serialize, ToSchema)]
#[serde(rename_all = "camelCase")]
pub struct History {
    /// Newest first.
    pub items: Vec<Entry>,
    /// Null on the last page.
    pub next_cursor: Option<String>,
}

#[derive(Serialize, ToSchema)]
#[schema(as = HistoryEntry)]
pub struct Entry {
    /// The last entry is the link's creation.
    pub version: i64,
    pub at: Time,
    /// An API key's name and id, or `command line`.
    pub by: String,
    /// For each field that changed, `from` and `to`.
    #[schema(value_type = Object)]
    pub changes: Value,
}

impl Links {
    pub async fn history(&self, link: Link, cursor: Option<i64>) -> Result<History, Problem> {
        let revisions = self.store.history(&link.key, cursor.unwrap_or(i64::MAX), PAGE).await?;
        let next_cursor = revisions.get(PAGE as usize - 1).map(|last| last.version.to_string());
        let first_version =
            revisions.last().map_or(cursor.unwrap_or(link.version + 1), |oldest| oldest.version) - 1;
        let edits = revisions.into_iter().map(|edit| Entry {
            version: edit.version,
            at: Time(edit.changed_at),
            by: edit.actor,
            changes: edit.changes,
        });
        let creation = Entry {
            version: first_version,
            at: Time(link.created_at),
            by: link.created_by,
            changes: json!({}),
        };
        Ok(History { items: edits.chain(next_cursor.is_none().then_some(creation)).collect(), next_cursor })
    }

    /// In the API's own fields, so that a new field needs no code here and no hash can get in.
    pub(super) fn differences(&self, before: Link, after: Link) -> Value {
        let new_password = after.content.password_hash.is_some()
            && before.content.password_hash != after.content.password_hash;
        let [before, after] = [before, after].map(|link| json!(self.view_of_new(link)));
        let changed = after.as_object().into_iter().flatten();
        let changed =
            changed.filter(|(field, to)| before[field] != **to || (new_password && *field == "hasPassword"));
        changed.map(|(field, to)| (field.clone(), json!({ "from": before[field], "to": to }))).collect()
    }
}
