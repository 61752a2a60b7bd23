//! A form's or a query's values, kept as they were typed, and the fields that show them.

use askama::Template;
use axum::extract::FromRequestParts;
use http::request::Parts;

use super::page::with_query;
use crate::http::Problem;

#[derive(Clone, Default)]
pub struct Form {
    pub values: Vec<(String, String)>,
    pub refusal: Option<Problem>,
}

impl Form {
    pub fn parse(encoded: &str) -> Self {
        Self { values: url::form_urlencoded::parse(encoded.as_bytes()).into_owned().collect(), refusal: None }
    }

    pub fn encoded(&self) -> String {
        url::form_urlencoded::Serializer::new(String::new()).extend_pairs(&self.values).finish()
    }

    pub fn set(&mut self, name: &str, value: impl ToString) {
        self.values.retain(|(other, _)| other != name);
        self.values.push((name.into(), value.to_string()));
    }

    pub fn refused(self, problem: Problem) -> Self {
        Self { refusal: Some(problem), ..self }
    }

    pub fn all<'a>(&'a self, name: &str) -> impl Iterator<Item = &'a str> {
        self.values.iter().filter(move |(other, _)| other == name).map(|(_, value)| value.as_str())
    }

    /// Empty if absent.
    pub fn get(&self, name: &str) -> &str {
        self.all(name).next().unwrap_or_default()
    }

    /// Trimmed; `None` if blank.
    pub fn given(&self, name: &str) -> Option<String> {
        Some(self.get(name).trim()).filter(|value| !value.is_empty()).map(Into::into)
    }

    pub fn has(&self, name: &str) -> bool {
        !self.get(name).trim().is_empty()
    }

    /// This query on `path`, with one value changed and back on its first page.
    pub fn link(&self, path: &str, name: &str, value: &str) -> String {
        let kept = self
            .values
            .iter()
            .filter(|(other, _)| ![name, "cursor", "made", "done"].contains(&other.as_str()));
        with_query(path, kept.map(|(name, value)| (name.as_str(), value.as_str())).chain([(name, value)]))
    }

    pub fn error(&self, name: &str) -> Option<&str> {
        self.refusal
            .as_ref()
            .filter(|problem| problem.field.as_deref() == Some(name))
            .map(|problem| problem.detail.as_str())
    }

    /// A refusal that no field shows.
    pub fn general_error(&self) -> Option<&str> {
        let has_field =
            |problem: &Problem| self.values.iter().any(|(name, _)| problem.field.as_ref() == Some(name));
        self.refusal.as_ref().filter(|problem| !has_field(problem)).map(|problem| problem.detail.as_str())
    }

    /// `kind` is an input's type, or `textarea`.
    pub fn field<'a>(&'a self, name: impl ToString, label: &'a str, kind: &'a str) -> Field<'a> {
        let name = name.to_string();
        // An API key is never sent back. A link's password is, or a second try would make the link public.
        let value = if name == "key" { "" } else { self.get(&name) };
        Field {
            id: name.clone(),
            value,
            error: self.error(&name),
            name,
            label,
            kind,
            hint: "",
            example: "",
            options: Vec::new(),
            is_required: false,
        }
    }

    /// An empty option is shown as `blank`.
    pub fn select<'a>(
        &'a self,
        name: impl ToString,
        label: &'a str,
        blank: &'a str,
        options: impl IntoIterator<Item = impl ToString>,
    ) -> Field<'a> {
        Field {
            example: blank,
            options: options.into_iter().map(|option| option.to_string()).collect(),
            ..self.field(name, label, "select")
        }
    }
}

/// The query string.
impl<S: Sync> FromRequestParts<S> for Form {
    type Rejection = std::convert::Infallible;

    async fn from_request_parts(parts: &mut Parts, _: &S) -> Result<Self, Self::Rejection> {
        Ok(Self::parse(parts.uri.query().unwrap_or_default()))
    }
}

#[derive(Template)]
#[template(path = "parts/field.html")]
pub struct Field<'a> {
    id: String,
    name: String,
    label: &'a str,
    kind: &'a str,
    value: &'a str,
    error: Option<&'a str>,
    hint: &'a str,
    example: &'a str,
    options: Vec<String>,
    is_required: bool,
}

impl askama::filters::HtmlSafe for Field<'_> {}

impl<'a> Field<'a> {
    pub fn hint(self, hint: &'a str) -> Self {
        Self { hint, ..self }
    }

    pub fn example(self, example: &'a str) -> Self {
        Self { example, ..self }
    }

    pub fn required(self) -> Self {
        Self { is_required: true, ..self }
    }

    /// For a page on which another form has a field of this name.
    pub fn in_form(self, form: impl std::fmt::Display) -> Self {
        Self { id: format!("{form}-{}", self.id), ..self }
    }
}
