//! Erasures under way or done, and the barriers that keep erased clicks from coming back.

use hopline_resolve::{LinkKey, Millis};
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::links::follows;
use crate::sql::{OnConflict, Row};
use crate::{Result, Store, columns, sql};

/// The times are when each tier was done.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Erasure {
    pub id: Uuid,
    pub link: Option<LinkKey>,
    /// Kept only until the database's tier is done.
    pub owner: Option<String>,
    pub requested_at: Millis,
    pub database: Option<Millis>,
    pub caches: Option<Millis>,
    pub kv: Option<Millis>,
    pub clicks: Option<Millis>,
}

/// A link's clicks before this minute must not be kept.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Barrier {
    pub key: LinkKey,
    pub before_minute: i64,
}

impl Erasure {
    pub fn is_done(&self) -> bool {
        [self.database, self.caches, self.kv, self.clicks].iter().all(Option::is_some)
    }
}

impl Store {
    pub async fn put_erasure(&self, erasure: &Erasure) -> Result<()> {
        let row = columns! { id: erasure.id, done: erasure.is_done(), body: sql::json(erasure) };
        self.run(sql::insert("erasures", [row]).on_conflict(OnConflict::Overwrite(&["done", "body"])))
            .await
            .map(drop)
    }

    pub async fn erasure(&self, id: Uuid) -> Result<Option<Erasure>> {
        sql!("SELECT body FROM erasures WHERE id = ?", id).optional(self, |row| row.json(0)).await
    }

    pub async fn unfinished_erasures(&self) -> Result<Vec<Erasure>> {
        sql!("SELECT body FROM erasures WHERE done = 0 ORDER BY id LIMIT 1000")
            .all(self, |row| row.json(0))
            .await
    }

    pub async fn erased_count(&self, erasure: Uuid) -> Result<i64> {
        sql!("SELECT COUNT(*) FROM click_barriers WHERE erasure = ?", erasure).number(self).await
    }

    /// A page of the links that an erasure has erased.
    pub async fn erased_links(&self, erasure: Uuid, after: Option<&LinkKey>) -> Result<Vec<LinkKey>> {
        let text =
            "SELECT code, domain FROM click_barriers WHERE erasure = ? AND ? ORDER BY code, domain LIMIT ?";
        sql!(text, erasure, follows(after), sql::CHUNK_ROWS).all(self, Row::key).await
    }

    /// Those of these links that have one.
    pub async fn barriers(&self, keys: &[LinkKey]) -> Result<Vec<Barrier>> {
        let mut barriers = Vec::new();
        // Most stores have none at all.
        if sql!("SELECT 1 FROM click_barriers LIMIT 1").number(self).await? > 0 {
            for chunk in keys.chunks(sql::CHUNK_ROWS) {
                let read =
                    |row: &Row| Ok(Barrier { key: row.key()?, before_minute: row.get("before_minute")? });
                barriers.extend(
                    sql!("SELECT * FROM click_barriers WHERE ?", sql::keys(chunk)).all(self, read).await?,
                );
            }
        }
        Ok(barriers)
    }

    /// Removes the owner's keys and sessions, so that nothing new is made while the links are erased.
    pub async fn erase_keys_of(&self, owner: &str) -> Result<()> {
        self.run(sql!("DELETE FROM sessions WHERE owner = ?", owner)).await?;
        self.run(sql!("DELETE FROM api_keys WHERE owner = ?", owner)).await.map(drop)
    }

    /// Removes the stored answers to the owner's requests: those that name this code, or else all.
    pub async fn erase_claims_of(&self, owner: &str, code: Option<&str>) -> Result<()> {
        let names_it =
            |code| sql!("(INSTR(plan, ?) > 0 OR INSTR(response, ?) > 0)", sql::json(&code), sql::json(&code));
        self.run(sql!(
            "DELETE FROM idempotency_claims WHERE owner = ? AND ?",
            owner,
            code.map_or(sql!("TRUE"), names_it)
        ))
        .await
        .map(drop)
    }

    /// The erasure that has erased this link, if one has.
    pub async fn erasure_of(&self, key: &LinkKey) -> Result<Option<Uuid>> {
        let query = sql!(
            "SELECT erasure FROM click_barriers WHERE ? AND before_minute = ?",
            crate::links::is(key),
            i64::MAX
        );
        query.optional(self, |row| row.id(0)).await
    }
}
