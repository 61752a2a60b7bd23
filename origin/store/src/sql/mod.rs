//! One way to write a query for SQLite and MySQL. All that the two spell differently is in `dialect`.

mod batch;
mod dialect;
mod group_commit;
mod row;
mod run;
mod span;
mod statement;

pub(crate) use batch::Batches;
pub use dialect::{OnConflict, after, among, before, keys, quotient};
pub(crate) use group_commit::Writer;
pub use row::Row;
pub(crate) use run::Pools;
pub use run::{Target, Write};
pub use statement::{Columns, Part, Sql, Value, assignments, insert, json, name};

/// Rows in one statement: far below the limit on parameters, and brief enough not to hold writers up.
pub const CHUNK_ROWS: usize = 500;

/// A statement, or part of one. Each `?` takes the next argument: a value, which is bound, or another [`Sql`].
#[macro_export]
macro_rules! sql {
    ($text:expr $(, $argument:expr)* $(,)?) => {
        $crate::sql::Sql::new(&$text, [$($crate::sql::Part::from($argument)),*])
    };
}

/// A row's values, by the names of their columns.
#[macro_export]
macro_rules! columns {
    ($($name:ident: $value:expr),* $(,)?) => {
        vec![$((stringify!($name), $crate::sql::Value::from($value))),*]
    };
}
