use hopline_resolve::{LinkKey, Millis};
use serde_json::Value;
use sqlx::types::Json;

use super::Link;
use crate::sql::Connection;
use crate::{Result, Store};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Revision {
    pub version: i64,
    pub changed_at: Millis,
    pub actor: String,
    #[sqlx(json)]
    pub changes: Value,
}

impl Store {
    /// The edits below a version, newest first.
    pub async fn history(&self, key: &LinkKey, below: i64, limit: u32) -> Result<Vec<Revision>> {
        let query = sqlx::query_as(
            "SELECT * FROM link_history WHERE code = ? AND domain = ? AND version < ? ORDER BY version DESC LIMIT ?",
        );
        Ok(query.bind(&key.code).bind(&key.domain).bind(below).bind(limit).fetch_all(&self.readers).await?)
    }
}

pub(super) async fn record(
    connection: &mut Connection,
    link: &Link,
    actor: &str,
    changes: &Value,
) -> Result<()> {
    let statement = "INSERT INTO link_history (changed_at, code, domain, version, actor, changes)
        VALUES (?, ?, ?, ?, ?, ?)";
    super::write::bound_change(statement, link).bind(actor).bind(Json(changes)).execute(connection).await?;
    Ok(())
}
