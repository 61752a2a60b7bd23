//! The OpenAPI document as a page.

use std::sync::Arc;

use askama::Template;
use axum::Router;
use axum::routing::get;
use serde_json::Value;

use super::page::show;
use super::session::Viewer;
use crate::app::App;

#[derive(Template)]
#[template(path = "reference.html")]
struct Reference<'a> {
    viewer: &'a Viewer,
    document: &'a Value,
}

struct Operation<'a> {
    method: &'a str,
    path: &'a str,
    details: &'a Value,
}

/// A parameter, or an object's property.
struct Entry<'a> {
    name: &'a str,
    schema: &'a Value,
    description: &'a str,
    is_required: bool,
}

pub fn routes(api: &Value) -> Router<Arc<App>> {
    let document = Arc::new(api.clone());
    Router::new().route(
        "/admin/api",
        get(move |viewer: Viewer| async move { show(&Reference { viewer: &viewer, document: &document }) }),
    )
}

impl Reference<'_> {
    /// By tag, those on links first.
    fn groups(&self) -> Vec<(&str, Vec<Operation<'_>>)> {
        let mut groups = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (path, item) in members(&self.document["paths"]) {
            for (method, details) in members(item) {
                groups.entry(text(&details["tags"][0])).or_default().push(Operation {
                    method,
                    path,
                    details,
                });
            }
        }
        let mut groups = Vec::from_iter(groups);
        groups.sort_by_key(|(tag, _)| (*tag != "Links", *tag != "Stats"));
        groups
    }

    fn schemas(&self) -> impl Iterator<Item = (&str, &Value)> {
        members(&self.document["components"]["schemas"])
    }
}

impl Operation<'_> {
    fn get(&self, field: &str) -> &str {
        text(&self.details[field])
    }

    fn parameters(&self) -> Vec<Entry<'_>> {
        let entry = |of| -> Entry<'_> {
            let of: &Value = of;
            Entry {
                name: text(&of["name"]),
                schema: &of["schema"],
                description: text(&of["description"]),
                is_required: of["required"] == true,
            }
        };
        items(&self.details["parameters"]).map(entry).collect()
    }

    /// The request's body and each answer, with its schema's name if it has one.
    fn bodies(&self) -> Vec<(&str, &str)> {
        let request = self.details.get("requestBody").map(|body| ("Body", body));
        let answers = members(&self.details["responses"])
            .map(|(status, answer)| (if status == "default" { "Error" } else { status }, answer));
        request
            .into_iter()
            .chain(answers)
            .map(|(label, body)| {
                (
                    label,
                    members(&body["content"])
                        .map(|(_, content)| referenced(&content["schema"]))
                        .find(|name| !name.is_empty())
                        .unwrap_or_default(),
                )
            })
            .collect()
    }
}

fn properties(schema: &Value) -> Vec<Entry<'_>> {
    let own = members(&schema["properties"]).map(|(name, property)| Entry {
        name,
        schema: property,
        description: std::iter::once(property)
            .chain(items(&property["oneOf"]))
            .map(|part| text(&part["description"]))
            .find(|text| !text.is_empty())
            .unwrap_or_default(),
        is_required: items(&schema["required"]).any(|required| required == name),
    });
    let parts =
        items(&schema["allOf"]).chain(items(&schema["oneOf"])).flat_map(|part| match referenced(part) {
            "" => properties(part),
            _ => vec![Entry { name: "…", schema: part, description: "Its fields.", is_required: false }],
        });
    own.chain(parts).collect()
}

/// The name of the schema that this one is, or is a list of.
fn referenced(schema: &Value) -> &str {
    let mut places = [schema, &schema["items"]].into_iter().chain(items(&schema["oneOf"]));
    places.find_map(|place| place["$ref"].as_str()?.rsplit('/').next()).unwrap_or_default()
}

/// What is left to say of a type beside the schema that it names.
fn kind(schema: &Value) -> String {
    let named = [schema].into_iter().chain(items(&schema["oneOf"]));
    let words = named.flat_map(|part| {
        if part["enum"].is_array() {
            items(&part["enum"]).collect()
        } else {
            items(&part["type"]).chain([&part["type"]]).collect::<Vec<_>>()
        }
    });
    words.filter_map(Value::as_str).filter(|word| *word != "null").collect::<Vec<_>>().join(" | ")
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn members(value: &Value) -> impl Iterator<Item = (&str, &Value)> {
    value.as_object().into_iter().flatten().map(|(name, member)| (name.as_str(), member))
}

fn items(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
