//! Who is signed in to the dashboard.

use hopline_resolve::Millis;

use crate::sql::Row;
use crate::{Result, Scope, Store, columns, sql};

pub struct Session {
    pub name: String,
    pub owner: String,
    pub scope: Scope,
    pub key_id: Option<String>,
}

impl Session {
    pub const LIFE: Millis = 7 * crate::DAY;
}

impl Store {
    pub async fn insert_session(&self, hash: &[u8], session: Session) -> Result<()> {
        let row = columns! {
            hash: hash, name: session.name, owner: session.owner, scope: session.scope.name(),
            key_id: session.key_id, created_at: crate::now(),
        };
        self.run(sql::insert("sessions", [row])).await.map(drop)
    }

    /// `None` once it is too old, or its key is revoked.
    pub async fn session(&self, hash: &[u8]) -> Result<Option<Session>> {
        let query = sql!(
            "SELECT * FROM sessions WHERE hash = ? AND created_at > ? AND (key_id IS NULL
             OR EXISTS (SELECT 1 FROM api_keys k WHERE k.id = sessions.key_id AND k.revoked_at IS NULL))",
            hash,
            crate::now() - Session::LIFE,
        );
        let read = |row: &Row| {
            Ok(Session {
                name: row.get("name")?,
                owner: row.get("owner")?,
                scope: row.named("scope")?,
                key_id: row.get("key_id")?,
            })
        };
        query.optional(self, read).await
    }

    pub async fn end_session(&self, hash: &[u8]) -> Result<()> {
        self.run(sql!("DELETE FROM sessions WHERE hash = ?", hash)).await.map(drop)
    }
}
