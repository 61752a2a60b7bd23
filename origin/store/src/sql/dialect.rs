//! What SQLite and MySQL spell differently.

use hopline_resolve::LinkKey;

use super::{Sql, Value};
use crate::sql;

fn either(sqlite: impl Into<String>, mysql: impl Into<String>) -> Sql {
    Sql { sqlite: sqlite.into(), mysql: mysql.into(), values: Vec::new() }
}

/// A condition that `columns` equal one of `rows`, which must not be empty.
pub fn among<const N: usize>(columns: &str, rows: impl IntoIterator<Item = [Value; N]>) -> Sql {
    // Given a bare list of rows, SQLite scans the table; given a subquery, it uses the index.
    let (open, close) = (either("SELECT * FROM (VALUES ", ""), either(")", ""));
    sql!(format!("({columns}) IN (???)"), open, Sql::joined(", ", rows.into_iter().map(Sql::tuple)), close)
}

/// A condition that matches these links by their `code` and `domain` columns.
pub fn keys<'a>(keys: impl IntoIterator<Item = &'a LinkKey>) -> Sql {
    among("code, domain", keys.into_iter().map(|key| [Value::from(&key.code), Value::from(&key.domain)]))
}

/// A condition that a row sorts after these values.
pub fn after(position: super::Columns) -> Sql {
    beyond(position, ">")
}

pub fn before(position: super::Columns) -> Sql {
    beyond(position, "<")
}

/// Said twice: SQLite seeks only by a comparison of rows, and MySQL only by one that is spelt out.
fn beyond(position: super::Columns, operator: &str) -> Sql {
    let spelt_out = position.iter().rev().fold(None, |later, (name, value)| {
        let passes = sql!(format!("{name} {operator} ?"), value.clone());
        Some(match later {
            Some(later) => sql!(format!("? OR ({name} = ? AND (?))"), passes, value.clone(), later),
            None => passes,
        })
    });
    let (names, values): (Vec<_>, Vec<_>) = position.into_iter().unzip();
    let text = format!("({}) {operator} ? AND ?(?)", names.join(", "));
    sql!(text, Sql::tuple(values), either("+", ""), spelt_out.unwrap_or_default())
}

/// Whole-number division.
pub fn quotient(column: &str, divisor: i64) -> Sql {
    either(format!("{column} / {divisor}"), format!("{column} DIV {divisor}"))
}

/// What an insert does to a row that has its key.
#[derive(Clone, Copy)]
pub enum OnConflict<'a> {
    Fail,
    /// Leaves it, but locks it. MySQL needs some column's name for that.
    Keep(&'a str),
    /// Gives these columns the new values.
    Overwrite(&'a [&'a str]),
    /// Runs these assignments.
    Set(&'a str),
}

impl Sql {
    pub fn on_conflict(mut self, action: OnConflict) -> Self {
        let update = |sqlite: &str, mysql: &str| {
            either(
                format!(" ON CONFLICT DO UPDATE SET {sqlite}"),
                format!(" ON DUPLICATE KEY UPDATE {mysql}"),
            )
        };
        self.push(match action {
            OnConflict::Fail => Self::default(),
            OnConflict::Keep(column) => {
                either(" ON CONFLICT DO NOTHING", format!(" ON DUPLICATE KEY UPDATE {column} = {column}"))
            }
            OnConflict::Set(assignments) => update(assignments, assignments),
            OnConflict::Overwrite(columns) => {
                let list =
                    |assign: fn(&&str) -> String| columns.iter().map(assign).collect::<Vec<_>>().join(", ");
                update(
                    &list(|name| format!("{name} = excluded.{name}")),
                    &list(|name| format!("{name} = VALUES({name})")),
                )
            }
        });
        self
    }

    /// Keeps other writers from the rows that this reads. SQLite has no other writer.
    pub fn for_update(mut self) -> Self {
        self.push(either("", " FOR UPDATE"));
        self
    }
}
