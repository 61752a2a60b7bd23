use hopline_resolve::{LinkKey, Millis};
use serde_json::Value;

use crate::sql::Row;
use crate::{Result, Store, sql};

#[derive(Clone, Debug)]
pub struct Revision {
    pub version: i64,
    pub changed_at: Millis,
    pub actor: String,
    pub changes: Value,
}

impl Store {
    /// The edits below a version, newest first.
    pub async fn history(&self, key: &LinkKey, below: i64, limit: u32) -> Result<Vec<Revision>> {
        let read = |row: &Row| {
            Ok(Revision {
                version: row.get("version")?,
                changed_at: row.get("changed_at")?,
                actor: row.get("actor")?,
                changes: row.json("changes")?,
            })
        };
        let text = "SELECT * FROM link_history WHERE ? AND version < ? ORDER BY version DESC LIMIT ?";
        sql!(text, super::is(key), below, limit).all(self, read).await
    }
}
