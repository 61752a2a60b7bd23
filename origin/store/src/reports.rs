//! Reports of abuse that wait for an admin.

use hopline_resolve::{LinkKey, Millis};
use uuid::Uuid;

use crate::{Result, Store};

#[derive(Clone, Debug, sqlx::FromRow)]
pub struct Report {
    pub code: String,
    pub domain: String,
    pub id: Uuid,
    pub reason: String,
    pub details: String,
    pub contact: String,
    pub created_at: Millis,
}

impl Store {
    pub async fn insert_report(&self, report: &Report) -> Result<()> {
        let mut write = self.write().await?;
        sqlx::query("INSERT INTO reports (code, domain, id, reason, details, contact, created_at) VALUES (?, ?, ?, ?, ?, ?, ?)")
            .bind(&report.code)
            .bind(&report.domain)
            .bind(report.id)
            .bind(&report.reason)
            .bind(&report.details)
            .bind(&report.contact)
            .bind(report.created_at)
            .execute(write.connection())
            .await?;
        write.commit().await
    }

    /// Oldest first.
    pub async fn reports(&self, limit: u32) -> Result<Vec<Report>> {
        let query = sqlx::query_as("SELECT * FROM reports ORDER BY created_at LIMIT ?");
        Ok(query.bind(limit).fetch_all(&self.readers).await?)
    }

    /// Gives how many there were.
    pub async fn dismiss_reports(&self, key: &LinkKey) -> Result<u64> {
        let mut write = self.write().await?;
        let count = close(write.connection(), key).await?;
        write.commit().await?;
        Ok(count)
    }
}

pub(crate) async fn close(connection: &mut crate::sql::Connection, key: &LinkKey) -> Result<u64> {
    let query = sqlx::query("DELETE FROM reports WHERE code = ? AND domain = ?");
    Ok(query.bind(&key.code).bind(&key.domain).execute(connection).await?.rows_affected())
}
