//! JSON, one link at a time: lines of objects, an array, or pages of an API that wrap an array.

use std::borrow::Cow;
use std::fmt;
use std::io::{BufReader, Read};
use std::rc::Rc;
use std::sync::Arc;

use serde::de::{DeserializeSeed, Deserializer, Error, MapAccess, SeqAccess, Visitor};
use serde_json::Value;

use super::text::{Position, Text};
use super::{Row, Take};
use crate::http::Problem;
use crate::transfer::columns::{Columns, Field, Mapping, plain};
use crate::transfer::unreadable;

/// The keys under which APIs give their links.
const WRAPPERS: [&str; 6] = ["links", "data", "items", "results", "urls", "shorturls"];

pub fn read(text: Text<impl Read>, mapping: &Mapping, take: Take) -> Result<(), Problem> {
    let columns = Arc::new(Columns::new(Vec::new(), mapping));
    let mut rows = Rows { position: Rc::clone(&text.position), mapping, columns, take, stopped_by: None };
    let mut parser = serde_json::Deserializer::from_reader(BufReader::new(text));
    while parser.end().is_err() {
        if let Err(error) = (Node { rows: &mut rows, is_listed: false }).deserialize(&mut parser) {
            return Err(rows.stopped_by.unwrap_or_else(|| refusal(&error)));
        }
    }
    Ok(())
}

fn refusal(error: &serde_json::Error) -> Problem {
    let cause = error.to_string();
    let hint = match cause.as_str() {
        cause if cause.starts_with("invalid unicode") => {
            " If it is not UTF-8, name its encoding, such as --encoding windows-1252."
        }
        cause if cause.starts_with("recursion limit") => " It may nest 128 levels deep.",
        _ => "",
    };
    unreadable(format!("The file cannot be read as JSON: {cause}.{hint}"))
}

struct Rows<'a, 'b> {
    position: Rc<Position>,
    mapping: &'a Mapping,
    /// The last row's, which the next one most likely shares.
    columns: Arc<Columns>,
    take: Take<'b>,
    stopped_by: Option<Problem>,
}

impl Rows<'_, '_> {
    fn add<E: Error>(&mut self, line: u64, names: Vec<String>, values: &[Value]) -> Result<(), E> {
        if names != self.columns.names {
            self.columns = Arc::new(Columns::new(names, self.mapping));
        }
        self.position.end_row();
        let cells: Vec<_> = values.iter().map(as_cell).collect();
        (self.take)(Row::new(line, &self.columns, cells.iter().map(AsRef::as_ref))).map_err(|problem| {
            self.stopped_by = Some(problem);
            E::custom("stopped")
        })
    }
}

fn as_cell(value: &Value) -> Cow<'_, str> {
    match value {
        Value::Null => "".into(),
        Value::String(text) => text.into(),
        other => other.to_string().into(),
    }
}

/// A link, or something that holds links.
struct Node<'r, 'a, 'b> {
    rows: &'r mut Rows<'a, 'b>,
    /// Whether it is an element of an array.
    is_listed: bool,
}

impl<'de> DeserializeSeed<'de> for Node<'_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, parser: D) -> Result<(), D::Error> {
        parser.deserialize_any(self)
    }
}

impl<'de> Visitor<'de> for Node<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a link or a list of links")
    }

    fn visit_unit<E: Error>(self) -> Result<(), E> {
        Ok(())
    }

    fn visit_str<E: Error>(self, url: &str) -> Result<(), E> {
        if !self.is_listed {
            return Err(E::invalid_type(serde::de::Unexpected::Other("text"), &self));
        }
        self.rows.add(self.rows.position.line(), vec![Field::LongUrl.name().into()], &[url.into()])
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        while list.next_element_seed(Node { rows: self.rows, is_listed: true })?.is_some() {}
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(self, mut object: A) -> Result<(), A::Error> {
        let (line, mut is_wrapper) = (self.rows.position.line(), false);
        let (mut names, mut values) = (Vec::new(), Vec::new());
        while let Some(name) = object.next_key::<String>()? {
            // A link may have such a key too, but then it also has a destination.
            if WRAPPERS.contains(&plain(&name).as_str())
                && !Columns::new(names.clone(), self.rows.mapping).has(Field::LongUrl)
            {
                is_wrapper = true;
                object.next_value_seed(Node { rows: self.rows, is_listed: false })?;
            } else {
                names.push(name);
                values.push(object.next_value()?);
            }
        }
        if is_wrapper && !Columns::new(names.clone(), self.rows.mapping).has(Field::LongUrl) {
            return Ok(());
        }
        self.rows.add(line, names, &values)
    }
}
