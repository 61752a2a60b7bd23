//! Copies a SQLite store into MySQL, and proves the copy by a checksum of every table.

use std::path::Path;

use serde::Serialize;
use xxhash_rust::xxh64::Xxh64;

use super::sqlite;
use crate::sql::{Columns, OnConflict, Row, Value};
use crate::{Error, Result, Store, sql};

/// Lies in the target while a copy is unfinished, so that nothing serves it and a second run may overwrite it.
pub(super) const UNFINISHED: &str = "copy/unfinished";

#[derive(Serialize)]
pub struct TableCopy {
    pub table: String,
    pub rows: u64,
}

struct Table {
    name: String,
    key: Vec<(String, bool)>,
}

#[derive(Default, PartialEq)]
struct Checksum {
    rows: u64,
    sum: u64,
}

impl Store {
    /// No other process may have the source open, or what it wrote meanwhile would be left behind.
    pub async fn copy(
        source: &Path,
        target: &Self,
        report: impl Fn(&str, u64) + Sync,
    ) -> Result<Vec<TableCopy>> {
        drop(sqlite::take_alone(source).await?);
        let from = Self::open(source).await?;
        let alone = from._in_use.as_ref().is_some_and(|lock| lock.try_lock().is_ok());
        if !alone {
            return Err(Error::new("another process has opened the store"));
        }
        let holds = async |table| {
            Ok::<_, Error>(sql!(format!("SELECT 1 FROM {table} LIMIT 1")).number(target).await? > 0)
        };
        if !target.document::<bool>(UNFINISHED).await? && (holds("links").await? || holds("api_keys").await?)
        {
            return Err(Error::new("the target has links or keys already; copy into an empty database"));
        }
        target.update_document(UNFINISHED, |unfinished| *unfinished = true).await?;
        let mut copies = Vec::new();
        for table in from.tables().await? {
            table.empty(target).await?;
            let (mut original, mut copied, mut position) = (Checksum::default(), Checksum::default(), None);
            while let Some(rows) = table.page(&from, &mut position, &mut original).await? {
                let mut write = target.write().await?;
                let rows = rows
                    .iter()
                    .map(|row| row.iter().map(|(name, value)| (name.as_str(), value.clone())).collect());
                write.insert(&table.name, rows.collect(), OnConflict::Fail).await?;
                write.commit().await?;
                report(&table.name, original.rows);
            }
            let mut position = None;
            while table.page(target, &mut position, &mut copied).await?.is_some() {}
            if copied != original {
                return Err(Error::new(format!("the copy of {} differs from the original", table.name)));
            }
            copies.push(TableCopy { table: table.name, rows: original.rows });
        }
        target.run(sql!("DELETE FROM documents WHERE name = ?", UNFINISHED)).await?;
        from.close().await;
        Ok(copies)
    }

    /// From SQLite's own catalogue, so that no table can be forgotten.
    async fn tables(&self) -> Result<Vec<Table>> {
        let names = sql!(
            "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name <> '_sqlx_migrations'"
        );
        let mut tables = Vec::new();
        for name in names.all(self, |row| row.get::<String>(0)).await? {
            let key =
                sql!("SELECT name, type = 'TEXT' FROM pragma_table_info(?) WHERE pk > 0 ORDER BY pk", &name);
            tables.push(Table { key: key.all(self, |row| Ok((row.get(0)?, row.get(1)?))).await?, name });
        }
        Ok(tables)
    }
}

type OwnedRow = Vec<(String, Value)>;

impl Table {
    async fn empty(&self, target: &Store) -> Result<()> {
        while target
            .run(sql!(format!("DELETE FROM {} WHERE ? LIMIT 5000", self.name), self.is_copied()))
            .await?
            > 0
        {}
        Ok(())
    }

    fn is_copied(&self) -> sql::Sql {
        if self.name == "documents" { sql!("name <> ?", UNFINISHED) } else { sql!("TRUE") }
    }

    async fn page(
        &self,
        store: &Store,
        position: &mut Option<sql::Sql>,
        checksum: &mut Checksum,
    ) -> Result<Option<Vec<OwnedRow>>> {
        let order = self.key.iter().map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(", ");
        let text = format!("SELECT * FROM {} WHERE ? AND ? ORDER BY {order} LIMIT ?", self.name);
        let query =
            sql!(text, self.is_copied(), position.take().unwrap_or(sql!("TRUE")), 4 * sql::CHUNK_ROWS);
        let read = |row: &Row| {
            let columns = row.columns()?;
            checksum.add(&columns);
            Ok(columns.into_iter().map(|(name, value)| (name.to_owned(), value)).collect())
        };
        let rows: Vec<OwnedRow> = query.all(store, read).await?;
        let Some(last) = rows.last() else { return Ok(None) };
        let key_value = |(name, is_text): &'_ (String, bool)| match last
            .iter()
            .find(|column| column.0 == *name)
        {
            Some((_, Value::Bytes(bytes))) if *is_text => Value::Text(String::from_utf8_lossy(bytes).into()),
            found => found.map_or(Value::Null, |(_, value)| value.clone()),
        };
        *position =
            Some(sql::after(self.key.iter().map(|column| (column.0.as_str(), key_value(column))).collect()));
        Ok(Some(rows))
    }
}

impl Checksum {
    fn add(&mut self, row: &Columns) {
        let mut columns: Vec<_> = row.iter().collect();
        columns.sort_by_key(|(name, _)| *name);
        let mut hash = Xxh64::new(0);
        std::hash::Hash::hash(&columns, &mut hash);
        (self.rows, self.sum) = (self.rows + 1, self.sum.wrapping_add(hash.digest()));
    }
}
