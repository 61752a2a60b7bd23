//! Building statements. Users' text can only ever get in as a bound value.

use serde::Serialize;
use uuid::Uuid;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Value {
    Null,
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
}

pub type Columns<'a> = Vec<(&'a str, Value)>;

macro_rules! values_from {
    ($($type:ty => $variant:expr),* $(,)?) => {
        $(impl From<$type> for Value {
            fn from(value: $type) -> Self {
                $variant(value.into())
            }
        })*
    };
}

values_from! {
    i64 => Value::Integer, u32 => Value::Integer, bool => Value::Integer,
    String => Value::Text, &String => Value::Text, &str => Value::Text,
    Vec<u8> => Value::Bytes, &[u8] => Value::Bytes, Uuid => Value::Bytes,
}

impl From<usize> for Value {
    fn from(count: usize) -> Self {
        Self::Integer(count.try_into().unwrap_or(i64::MAX))
    }
}

impl<T: Into<Value>> From<Option<T>> for Value {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

pub fn json(value: &impl Serialize) -> String {
    serde_json::to_string(value).expect("stored types always serialise")
}

/// The name of an enum's variant.
pub fn name(variant: impl Serialize) -> String {
    json(&variant).trim_matches('"').into()
}

pub enum Part {
    Value(Value),
    Sql(Sql),
}

impl<T: Into<Value>> From<T> for Part {
    fn from(value: T) -> Self {
        Self::Value(value.into())
    }
}

impl From<Sql> for Part {
    fn from(sql: Sql) -> Self {
        Self::Sql(sql)
    }
}

/// A statement in both dialects, which bind the same values.
#[derive(Clone, Debug, Default)]
pub struct Sql {
    pub(super) sqlite: String,
    pub(super) mysql: String,
    pub(super) values: Vec<Value>,
}

impl Sql {
    pub fn new(text: &str, parts: impl IntoIterator<Item = Part>) -> Self {
        let (mut sql, mut pieces) = (Self::default(), text.split('?'));
        sql.push_text(pieces.next().unwrap_or_default());
        for part in parts {
            match part {
                Part::Value(value) => sql.push_value(value),
                Part::Sql(inner) => sql.push(inner),
            }
            sql.push_text(pieces.next().expect("a statement has a ? for each argument"));
        }
        assert!(pieces.next().is_none(), "a statement has an argument for each ?: {text}");
        sql
    }

    pub fn push(&mut self, other: Self) {
        self.sqlite += &other.sqlite;
        self.mysql += &other.mysql;
        self.values.extend(other.values);
    }

    pub fn joined(separator: &str, parts: impl IntoIterator<Item = Self>) -> Self {
        let mut sql = Self::default();
        for (index, part) in parts.into_iter().enumerate() {
            sql.push_text(if index == 0 { "" } else { separator });
            sql.push(part);
        }
        sql
    }

    /// `(?, ?, …)`
    pub(super) fn tuple(values: impl IntoIterator<Item = Value>) -> Self {
        let mut sql = Self::default();
        for (index, value) in values.into_iter().enumerate() {
            sql.push_text(if index == 0 { "(" } else { ", " });
            sql.push_value(value);
        }
        sql.push_text(")");
        sql
    }

    fn push_text(&mut self, text: &str) {
        self.sqlite += text;
        self.mysql += text;
    }

    fn push_value(&mut self, value: Value) {
        self.push_text("?");
        self.values.push(value);
    }
}

/// There must be a row, and all must have the same columns.
pub fn insert<'a>(table: &str, rows: impl IntoIterator<Item = Columns<'a>>) -> Sql {
    let mut rows = rows.into_iter().peekable();
    let names: Vec<_> = rows.peek().into_iter().flatten().map(|(name, _)| *name).collect();
    let tuples = rows.map(|row| Sql::tuple(row.into_iter().map(|(_, value)| value)));
    crate::sql!(format!("INSERT INTO {table} ({}) VALUES ?", names.join(", ")), Sql::joined(", ", tuples))
}

/// What follows `SET`.
pub fn assignments(columns: Columns) -> Sql {
    Sql::joined(", ", columns.into_iter().map(|(name, value)| crate::sql!(format!("{name} = ?"), value)))
}
