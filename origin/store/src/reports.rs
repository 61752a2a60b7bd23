//! Reports of abuse that wait for an admin.

use hopline_resolve::{LinkKey, Millis};
use uuid::Uuid;

use crate::sql::Row;
use crate::{Result, Store, columns, links, sql};

#[derive(Clone, Debug)]
pub struct Report {
    pub key: LinkKey,
    pub reason: String,
    pub details: String,
    pub contact: String,
    pub created_at: Millis,
}

impl Store {
    pub async fn insert_report(&self, report: Report) -> Result<()> {
        let row = columns! {
            code: report.key.code, domain: report.key.domain, id: Uuid::now_v7(), reason: report.reason,
            details: report.details, contact: report.contact, created_at: report.created_at,
        };
        self.run(sql::insert("reports", [row])).await.map(drop)
    }

    /// Oldest first.
    pub async fn reports(&self, limit: u32) -> Result<Vec<Report>> {
        let read = |row: &Row| {
            Ok(Report {
                key: row.key()?,
                reason: row.get("reason")?,
                details: row.get("details")?,
                contact: row.get("contact")?,
                created_at: row.get("created_at")?,
            })
        };
        sql!("SELECT * FROM reports ORDER BY created_at LIMIT ?", limit).all(self, read).await
    }

    /// Gives how many there were.
    pub async fn dismiss_reports(&self, key: &LinkKey) -> Result<u64> {
        self.run(links::delete_from("reports", key)).await
    }
}
