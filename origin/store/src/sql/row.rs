//! Reading a row of either database.

use hopline_resolve::LinkKey;
use serde::de::{DeserializeOwned, IntoDeserializer};
use sqlx::mysql::MySqlRow;
use sqlx::sqlite::SqliteRow;
use sqlx::{Column, ColumnIndex, Decode, MySql, Row as _, Sqlite, TypeInfo, ValueRef};
use uuid::Uuid;

use super::{Columns, Value};
use crate::{Error, Result};

pub enum Row {
    Sqlite(SqliteRow),
    MySql(MySqlRow),
}

/// A column's name, or its number.
pub trait Index: ColumnIndex<SqliteRow> + ColumnIndex<MySqlRow> + Copy {}
impl Index for &str {}
impl Index for usize {}

impl Row {
    /// Types are not checked, since text is kept as bytes in MySQL wherever it is compared.
    pub fn get<'a, T: Decode<'a, Sqlite> + Decode<'a, MySql>>(&'a self, column: impl Index) -> Result<T> {
        Ok(match self {
            Self::Sqlite(row) => row.try_get_unchecked(column)?,
            Self::MySql(row) => row.try_get_unchecked(column)?,
        })
    }

    /// NULL reads as JSON's null.
    pub fn json<T: DeserializeOwned>(&self, column: impl Index) -> Result<T> {
        serde_json::from_str(self.get::<Option<&str>>(column)?.unwrap_or("null")).map_err(Error::new)
    }

    /// An enum's variant, by its name.
    pub fn named<T: DeserializeOwned>(&self, column: impl Index) -> Result<T> {
        T::deserialize(self.get::<&str>(column)?.into_deserializer())
            .map_err(|error: serde::de::value::Error| Error::new(error))
    }

    pub fn id(&self, column: impl Index) -> Result<Uuid> {
        Uuid::from_slice(self.get(column)?).map_err(Error::new)
    }

    /// The link that the `code` and `domain` columns name.
    pub fn key(&self) -> Result<LinkKey> {
        Ok(LinkKey { code: self.get("code")?, domain: self.get("domain")? })
    }

    /// Every column, whatever the table. Text comes as its bytes.
    pub fn columns(&self) -> Result<Columns<'_>> {
        let is_integer = |kind: &str| kind.contains("INT") || kind == "BOOLEAN";
        let kinds: Vec<(&str, bool)> = match self {
            Self::Sqlite(row) => {
                let kind = |column: &'_ sqlx::sqlite::SqliteColumn| {
                    row.try_get_raw(column.ordinal()).is_ok_and(|value| is_integer(value.type_info().name()))
                };
                row.columns().iter().map(|column| (column.name(), kind(column))).collect()
            }
            Self::MySql(row) => row
                .columns()
                .iter()
                .map(|column| (column.name(), is_integer(column.type_info().name())))
                .collect(),
        };
        let value = |(index, (name, is_integer))| {
            Ok((
                name,
                if is_integer {
                    Value::from(self.get::<Option<i64>>(index)?)
                } else {
                    self.get::<Option<Vec<u8>>>(index)?.into()
                },
            ))
        };
        kinds.into_iter().enumerate().map(value).collect()
    }
}
