//! The database in use, and the few statements that SQL dialects spell differently.

use hopline_resolve::LinkKey;
use sqlx::Row as _;
use sqlx::query_builder::Separated;

use crate::Result;

pub type Db = sqlx::Sqlite;
pub type Connection = sqlx::SqliteConnection;
pub type Row = sqlx::sqlite::SqliteRow;
pub type Query = sqlx::QueryBuilder<Db>;
pub type Statement<'a> = sqlx::query::Query<'a, Db, sqlx::sqlite::SqliteArguments>;

/// Rows in one statement: far below the limit on parameters, and brief enough not to hold writers up.
pub const CHUNK_ROWS: usize = 500;

/// Appends a condition that `columns` equal one of `rows`, which must not be empty.
pub fn push_in<T>(
    query: &mut Query,
    columns: &'static str,
    rows: impl IntoIterator<Item = T>,
    push_row: impl FnMut(Separated<'_, Db, &'static str>, T),
) {
    // Given a bare list of rows, SQLite scans the table; given a subquery, it uses the index.
    query.push(format_args!(" ({columns}) IN (SELECT * FROM (")).push_values(rows, push_row).push("))");
}

/// Appends a condition that matches these links by their `code` and `domain` columns.
pub fn push_keys<'a>(query: &mut Query, keys: impl IntoIterator<Item = &'a LinkKey>) {
    push_in(query, "code, domain", keys, |mut row, key| {
        row.push_bind(&key.code).push_bind(&key.domain);
    });
}

/// Whether an insert went in, with a taken key as `false` rather than an error.
pub fn inserted<T>(result: sqlx::Result<T>) -> Result<bool> {
    match result {
        Ok(_) => Ok(true),
        Err(sqlx::Error::Database(error)) if error.is_unique_violation() => Ok(false),
        Err(error) => Err(error.into()),
    }
}

/// The link named by a row's `code` and `domain` columns.
pub fn key_of(row: &Row) -> sqlx::Result<LinkKey> {
    Ok(LinkKey { code: row.try_get("code")?, domain: row.try_get("domain")? })
}

/// Runs `head VALUES … tail` over the rows. Batches are powers of two, so that few distinct statements
/// are prepared and the connection's cache keeps them.
pub async fn insert_rows<T>(
    connection: &mut Connection,
    (head, tail): (&str, &str),
    rows: impl IntoIterator<Item = T>,
    mut push_row: impl FnMut(&mut Separated<'_, Db, &'static str>, T),
) -> Result<()> {
    let mut rows = Vec::from_iter(rows).into_iter();
    while let Some(log) = rows.len().min(CHUNK_ROWS).checked_ilog2() {
        let mut query = Query::new(head);
        query.push_values(rows.by_ref().take(1 << log), |mut row, item| push_row(&mut row, item)).push(tail);
        query.build().execute(&mut *connection).await?;
    }
    Ok(())
}
