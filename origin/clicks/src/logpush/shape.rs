//! A fast way through the lines that Logpush usually writes: flat, unspaced, with no escapes, and with the
//! same keys in the same order as the line before. It refuses anything else, and `serde_json` then decides.

use std::fmt;

use serde::de::value::U64Deserializer;
use serde::de::{self, DeserializeSeed, MapAccess, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};

/// A line with more is not what a job writes, and must not make the shape grow.
const MOST_KEYS: usize = 256;

/// The keys of the last line: each as it stood, from `{` or `,` to `:`, and its field's number.
#[derive(Default)]
pub struct Shape(Vec<(Box<str>, u64)>);

impl Shape {
    /// Every call must be for the same `T`.
    pub fn read<'a, T: Deserialize<'a>>(&mut self, line: &'a str) -> Option<T> {
        // With no early exit, so that the compiler checks many bytes at a time.
        if line.bytes().fold(false, |found, byte| found | (byte < b' ') | (byte == b'\\')) {
            return None;
        }
        T::deserialize(Record { shape: self, rest: line, fields: &[], keys_read: 0 }).ok()
    }
}

#[derive(Debug, thiserror::Error)]
#[error("an unusual line")]
struct Unusual;

impl de::Error for Unusual {
    fn custom<T: fmt::Display>(_: T) -> Self {
        Self
    }
}

struct Record<'s, 'a> {
    shape: &'s mut Shape,
    rest: &'a str,
    fields: &'static [&'static str],
    keys_read: usize,
}

impl Record<'_, '_> {
    #[cold]
    fn learn_key(&mut self) -> Result<(), Unusual> {
        let opening = if self.keys_read == 0 { "{\"" } else { ",\"" };
        let (name, after) =
            self.rest.strip_prefix(opening).and_then(|rest| rest.split_once('"')).ok_or(Unusual)?;
        if !after.starts_with(':') || self.keys_read >= MOST_KEYS {
            return Err(Unusual);
        }
        let field = self.fields.iter().position(|field| *field == name).unwrap_or(self.fields.len());
        self.shape.0.truncate(self.keys_read);
        self.shape.0.push((self.rest[..name.len() + 4].into(), field as u64));
        Ok(())
    }
}

impl<'a> Deserializer<'a> for Record<'_, 'a> {
    type Error = Unusual;

    fn deserialize_any<V: Visitor<'a>>(self, _: V) -> Result<V::Value, Unusual> {
        Err(Unusual)
    }

    fn deserialize_struct<V: Visitor<'a>>(
        self,
        _: &str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Unusual> {
        visitor.visit_map(Self { fields, ..self })
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>> bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

impl<'a> MapAccess<'a> for Record<'_, 'a> {
    type Error = Unusual;

    #[inline]
    fn next_key_seed<K: DeserializeSeed<'a>>(&mut self, seed: K) -> Result<Option<K::Value>, Unusual> {
        if self.rest == "}" && self.keys_read > 0 {
            return Ok(None);
        }
        if !self.shape.0.get(self.keys_read).is_some_and(|(key, _)| self.rest.starts_with(&**key)) {
            self.learn_key()?;
        }
        let (key, field) = &self.shape.0[self.keys_read];
        (self.rest, self.keys_read) = (&self.rest[key.len()..], self.keys_read + 1);
        seed.deserialize(U64Deserializer::new(*field)).map(Some)
    }

    #[inline]
    fn next_value_seed<V: DeserializeSeed<'a>>(&mut self, seed: V) -> Result<V::Value, Unusual> {
        let value;
        (value, self.rest) = Scalar::at_start_of(self.rest).ok_or(Unusual)?;
        seed.deserialize(value)
    }
}

enum Scalar<'a> {
    Text(&'a str),
    Whole(u64),
    Switch(bool),
}

impl<'a> Scalar<'a> {
    #[inline]
    fn at_start_of(text: &'a str) -> Option<(Self, &'a str)> {
        match text.as_bytes() {
            [b'"', rest @ ..] => {
                let end = memchr::memchr(b'"', rest)? + 1;
                Some((Self::Text(&text[1..end]), &text[end + 1..]))
            }
            [b't', ..] => Some((Self::Switch(true), text.strip_prefix("true")?)),
            [b'f', ..] => Some((Self::Switch(false), text.strip_prefix("false")?)),
            [b'0', ..] => Some((Self::Whole(0), &text[1..])),
            bytes => {
                let (digits, rest) = text.split_at(bytes.iter().position(|byte| !byte.is_ascii_digit())?);
                Some((Self::Whole(digits.parse().ok()?), rest))
            }
        }
    }
}

impl<'a> Deserializer<'a> for Scalar<'a> {
    type Error = Unusual;

    #[inline]
    fn deserialize_any<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Unusual> {
        match self {
            Self::Text(text) => visitor.visit_borrowed_str(text),
            Self::Whole(number) => visitor.visit_u64(number),
            Self::Switch(is_on) => visitor.visit_bool(is_on),
        }
    }

    fn deserialize_option<V: Visitor<'a>>(self, visitor: V) -> Result<V::Value, Unusual> {
        visitor.visit_some(self)
    }

    fn deserialize_newtype_struct<V: Visitor<'a>>(self, _: &str, visitor: V) -> Result<V::Value, Unusual> {
        visitor.visit_newtype_struct(self)
    }

    forward_to_deserialize_any! {
        <V: Visitor<'a>> bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf unit
        unit_struct seq tuple tuple_struct map struct enum identifier ignored_any
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::logpush::line::Entry;

    const USUAL: &str = r#"{"ClientCity":"Zürich","EdgeResponseStatus":302,"EdgeStartTimestamp":1790000000000000000,"RayID":"8f","WorkerSubrequest":false,"WorkerSubrequestCount":0}"#;
    const PIECES: [&str; 20] = [
        "",
        "\"",
        "\\",
        "{",
        "}",
        ",",
        ":",
        " ",
        "\t",
        "0",
        "7",
        "-",
        ".5",
        "e1",
        "null",
        "true",
        "[]",
        "é",
        ",\"ClientCity\":\"x\"",
        ",\"ClientIP\":\"\"",
    ];

    #[test]
    fn a_usual_line_is_taken() {
        assert_eq!(Shape::default().read::<Entry>(USUAL), Some(serde_json::from_str(USUAL).unwrap()));
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            cases: 2_000, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default()
        })]

        #[test]
        fn whatever_is_taken_is_read_as_json_reads_it(
            edits in prop::collection::vec((0..=USUAL.len(), 0..3_usize, prop::sample::select(&PIECES[..])), 1..6),
        ) {
            let mut shape = Shape::default();
            for (at, cut, piece) in edits {
                let [start, end] = [at, at + cut].map(|at| USUAL.floor_char_boundary(at));
                let line = [&USUAL[..start], piece, &USUAL[end..]].concat();
                if let Some(entry) = shape.read::<Entry>(&line) {
                    prop_assert_eq!(Some(entry), serde_json::from_str(&line).ok(), "{}", line);
                }
            }
        }
    }
}
