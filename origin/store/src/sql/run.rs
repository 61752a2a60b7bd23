//! Running statements: on a pool, or in a transaction.

use std::time::Duration;

use futures_util::TryStreamExt;
use sqlx::mysql::{MySqlConnection, MySqlPool};
use sqlx::sqlite::{SqliteConnection, SqlitePool};
use sqlx::{AssertSqlSafe, Database, Encode, MySql, Sqlite, Transaction, Type};

use super::group_commit::{Loan, Writer};
use super::span::QuerySpan;
use super::{CHUNK_ROWS, Columns, OnConflict, Row, Sql, Value, insert};
use crate::{Error, Result, Store};

/// A server that has stopped answering must not hold a caller for ever. It is Vitess's own limit too.
const MYSQL_TIMEOUT: Duration = Duration::from_secs(30);
/// Longer statements come in too many shapes for MySQL to keep them prepared.
const MOST_VALUES_KEPT_PREPARED: usize = 40;

#[derive(Clone)]
pub(crate) enum Pools {
    Sqlite {
        readers: SqlitePool,
        writer: Writer,
    },
    /// Two pools, so that a flood of writes leaves redirects their connections.
    MySql {
        readers: MySqlPool,
        writers: MySqlPool,
    },
}

/// A transaction. Dropping it without [`Write::commit`] undoes it.
pub struct Write(Open);

enum Open {
    Loan(Loan),
    Sqlite(Transaction<'static, Sqlite>),
    MySql(Transaction<'static, MySql>),
}

/// Where a statement runs: `&Store` for a read, or `&mut Write`.
pub enum Target<'a> {
    SqlitePool(&'a SqlitePool),
    MySqlPool(&'a MySqlPool),
    Sqlite(&'a mut SqliteConnection),
    MySql(&'a mut MySqlConnection),
}

impl<'a> From<&'a Store> for Target<'a> {
    fn from(store: &'a Store) -> Self {
        match &store.pools {
            Pools::Sqlite { readers, .. } => Self::SqlitePool(readers),
            Pools::MySql { readers, .. } => Self::MySqlPool(readers),
        }
    }
}

impl<'a> From<&'a mut Write> for Target<'a> {
    fn from(write: &'a mut Write) -> Self {
        match &mut write.0 {
            Open::Loan(loan) => Self::Sqlite(loan.connection()),
            Open::Sqlite(transaction) => Self::Sqlite(transaction),
            Open::MySql(transaction) => Self::MySql(transaction),
        }
    }
}

impl Store {
    /// Begins a transaction. On SQLite other writers wait while it is open, so do nothing slow with it.
    /// On MySQL they do not, so lock what it reads in order to write.
    pub async fn write(&self) -> Result<Write> {
        Ok(Write(match &self.pools {
            Pools::Sqlite { writer, .. } => Open::Loan(writer.begin().await?),
            Pools::MySql { writers, .. } => Open::MySql(in_time(async { Ok(writers.begin().await?) }).await?),
        }))
    }

    /// For several reads that must see the same state.
    pub async fn snapshot(&self) -> Result<Write> {
        Ok(Write(match &self.pools {
            Pools::Sqlite { readers, .. } => Open::Sqlite(readers.begin().await?),
            Pools::MySql { readers, .. } => Open::MySql(in_time(async { Ok(readers.begin().await?) }).await?),
        }))
    }

    /// Commits one statement, and gives how many rows it matched.
    pub async fn run(&self, statement: Sql) -> Result<u64> {
        let mut write = self.write().await?;
        let rows = statement.run(&mut write).await?;
        write.commit().await?;
        Ok(rows)
    }

    /// Groups of items whose codes share a shard, and so may share a transaction. Each keeps their order.
    pub(crate) fn by_shard<T>(
        &self,
        items: impl IntoIterator<Item = T>,
        code: impl Fn(&T) -> &str,
    ) -> Vec<Vec<T>> {
        let mut groups = std::collections::BTreeMap::<u8, Vec<Vec<T>>>::new();
        for item in items {
            let shard =
                if matches!(self.pools, Pools::MySql { .. }) { crate::shard_of(code(&item)) } else { 0 };
            let chunks = groups.entry(shard).or_default();
            match chunks.last_mut().filter(|chunk| chunk.len() < 2 * CHUNK_ROWS) {
                Some(chunk) => chunk.push(item),
                None => chunks.push(vec![item]),
            }
        }
        groups.into_values().flatten().collect()
    }
}

impl Write {
    /// Returns once the changes are on disk.
    pub async fn commit(self) -> Result<()> {
        QuerySpan::start("COMMIT").end(match self.0 {
            Open::Loan(loan) => loan.commit().await,
            Open::Sqlite(transaction) => transaction.commit().await.map_err(Into::into),
            Open::MySql(transaction) => in_time(async { Ok(transaction.commit().await?) }).await,
        })
    }

    /// Batches are powers of two, so that few distinct statements are prepared.
    pub async fn insert(
        &mut self,
        table: &str,
        rows: Vec<Columns<'_>>,
        on_conflict: OnConflict<'_>,
    ) -> Result<()> {
        let mut rows = rows.into_iter();
        while let Some(log) = rows.len().min(CHUNK_ROWS).checked_ilog2() {
            insert(table, rows.by_ref().take(1 << log)).on_conflict(on_conflict).run(&mut *self).await?;
        }
        Ok(())
    }

    /// Keeps other writers from the rows with these keys, which need not exist. On MySQL that takes a
    /// row, so the missing ones are inserted with their columns' defaults.
    pub async fn lock(&mut self, table: &str, keys: Vec<Columns<'_>>) -> Result<()> {
        let (Open::MySql(_), Some((column, _))) = (&self.0, keys.first().and_then(|key| key.first())) else {
            return Ok(());
        };
        let keep = OnConflict::Keep(column);
        self.insert(table, keys.clone(), keep).await
    }
}

impl Sql {
    /// Gives how many rows it matched.
    pub async fn run(self, write: &mut Write) -> Result<u64> {
        QuerySpan::start(&self.sqlite).end(match Target::from(write) {
            Target::Sqlite(connection) => {
                let done = bound(self.sqlite, self.values, true).execute(connection).await;
                done.map(|done| done.rows_affected()).map_err(Into::into)
            }
            Target::MySql(connection) => {
                in_time(async { Ok(self.for_mysql().execute(connection).await?.rows_affected()) }).await
            }
            Target::SqlitePool(_) | Target::MySqlPool(_) => unreachable!("a transaction is on a connection"),
        })
    }

    /// For an insert: `false` if a key is taken, and then no row went in.
    pub async fn inserted(self, write: &mut Write) -> Result<bool> {
        match self.run(write).await {
            Err(error) if error.is_conflict => Ok(false),
            outcome => outcome.map(|_| true),
        }
    }

    /// Streams the rows.
    pub async fn each<'a>(
        self,
        target: impl Into<Target<'a>>,
        mut take: impl FnMut(&Row) -> Result<()> + Send,
    ) -> Result<()> {
        let span = QuerySpan::start(&self.sqlite);
        let sqlite = |sql: Self| bound(sql.sqlite, sql.values, true);
        let (mut rows, is_mysql): (futures_util::stream::BoxStream<sqlx::Result<Row>>, _) =
            match target.into() {
                Target::SqlitePool(pool) => (Box::pin(sqlite(self).fetch(pool).map_ok(Row::Sqlite)), false),
                Target::Sqlite(connection) => {
                    (Box::pin(sqlite(self).fetch(connection).map_ok(Row::Sqlite)), false)
                }
                Target::MySqlPool(pool) => (Box::pin(self.for_mysql().fetch(pool).map_ok(Row::MySql)), true),
                Target::MySql(connection) => {
                    (Box::pin(self.for_mysql().fetch(connection).map_ok(Row::MySql)), true)
                }
            };
        let read = async {
            while let Some(row) = rows.try_next().await? {
                take(&row)?;
            }
            Ok(())
        };
        span.end(if is_mysql { in_time(read).await } else { read.await })
    }

    pub async fn all<'a, T: Send>(
        self,
        target: impl Into<Target<'a>>,
        mut read: impl FnMut(&Row) -> Result<T> + Send,
    ) -> Result<Vec<T>> {
        let mut all = Vec::new();
        self.each(target, |row| read(row).map(|item| all.push(item))).await?;
        Ok(all)
    }

    /// For a query that gives at most one row.
    pub async fn optional<'a, T: Send>(
        self,
        target: impl Into<Target<'a>>,
        read: impl FnMut(&Row) -> Result<T> + Send,
    ) -> Result<Option<T>> {
        Ok(self.all(target, read).await?.pop())
    }

    /// For a query that gives one number. No row and NULL are 0.
    pub async fn number<'a>(self, target: impl Into<Target<'a>>) -> Result<i64> {
        Ok(self.optional(target, |row| row.get::<Option<i64>>(0)).await?.flatten().unwrap_or_default())
    }

    fn for_mysql(self) -> Query<MySql> {
        let keep = self.values.len() <= MOST_VALUES_KEPT_PREPARED;
        bound(self.mysql, self.values, keep)
    }
}

type Query<Db> = sqlx::query::Query<'static, Db, <Db as Database>::Arguments>;

fn bound<Db: Database + sqlx::database::HasStatementCache>(
    text: String,
    values: Vec<Value>,
    keep_prepared: bool,
) -> Query<Db>
where
    i64: Encode<'static, Db> + Type<Db>,
    Option<i64>: Encode<'static, Db>,
    String: Encode<'static, Db> + Type<Db>,
    Vec<u8>: Encode<'static, Db> + Type<Db>,
{
    values.into_iter().fold(sqlx::query(AssertSqlSafe(text)).persistent(keep_prepared), |query, value| {
        match value {
            Value::Null => query.bind(None::<i64>),
            Value::Integer(number) => query.bind(number),
            Value::Text(text) => query.bind(text),
            Value::Bytes(bytes) => query.bind(bytes),
        }
    })
}

async fn in_time<T>(work: impl Future<Output = Result<T>>) -> Result<T> {
    tokio::time::timeout(MYSQL_TIMEOUT, work)
        .await
        .unwrap_or_else(|_| Err(Error::new("MySQL did not answer within 30 s")))
}
