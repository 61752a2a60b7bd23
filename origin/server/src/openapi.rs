//! The rules on requests that the OpenAPI document cannot derive from their types. `./x fuzz api` holds the
//! server to them.

use hopline_resolve::Routing;
use serde_json::{Value, json};

use crate::abuse::LONGEST_REASON;
use crate::links::{
    LONGEST_KEY, LONGEST_SEARCH, LONGEST_TAG, LONGEST_TITLE, MOST_RULES, MOST_TAGS, MOST_VARIANTS, password,
};

const RULE_LISTS: [&str; 4] = ["country", "device", "os", "language"];

pub fn with_rules(derived: &utoipa::openapi::OpenApi) -> Value {
    let mut document = json!(derived);
    let schemas = &mut document["components"]["schemas"];
    describe_links(schemas);
    describe_routing(schemas);
    describe_domains(schemas);
    exactly_one(&mut schemas["Target"], &["code", "destination", "owner"]);
    exactly_one(&mut schemas["ErasureOrder"], &["code", "owner"]);
    restrict(&mut schemas["Target"], json!({ "reason": { "maxLength": LONGEST_REASON } }));
    describe_parameters(&mut document["paths"]);
    document
}

fn describe_links(schemas: &mut Value) {
    let statuses = Vec::from_iter(Routing::STATUSES.map(Some).into_iter().chain([None]));
    let shared = json!({
        "longUrl": { "minLength": 1 },
        "expiredUrl": { "minLength": 1 },
        "title": { "maxLength": LONGEST_TITLE },
        "tags": { "maxItems": MOST_TAGS, "items": { "type": "string", "maxLength": LONGEST_TAG } },
        "redirectStatus": { "enum": statuses },
        "rules": { "maxItems": MOST_RULES },
        "split": { "maxItems": MOST_VARIANTS },
        "password": { "minLength": 1, "maxLength": password::LONGEST },
        "maxClicks": { "format": "int64", "maximum": u32::MAX },
    });
    restrict(&mut schemas["NewLink"], shared.clone());
    restrict(&mut schemas["LinkPatch"], shared);
    // As much as any value of the `aliases` setting allows.
    restrict(&mut schemas["NewLink"], json!({ "customAlias": { "pattern": "^[A-Za-z0-9_-]{1,64}$" } }));
    // A client that filled in a default of null would clear the field.
    for field in members(&mut schemas["LinkPatch"]["properties"]).values_mut() {
        members(field).remove("default");
    }
}

fn describe_routing(schemas: &mut Value) {
    let each = |rule: &str, value: Value| json!({ "items": { "type": "string", rule: value } });
    let conditions = json!({
        "longUrl": { "minLength": 1 },
        "country": each("pattern", json!("^[A-Za-z]{2}$")),
        "device": each("enum", json!(["desktop", "mobile", "tablet"])),
        "os": each("enum", json!(["android", "chromeos", "ios", "linux", "macos", "windows"])),
        "language": each("pattern", json!("^[A-Za-z0-9]{2,3}(-[A-Za-z0-9]{1,8})*$")),
    });
    restrict(&mut schemas["Rule"], conditions);
    let has = |name: &str, rule: Value| json!({ "required": [name], "properties": { name: rule } });
    let lists = RULE_LISTS.map(|name| has(name, json!({ "minItems": 1 })));
    let times = ["from", "until"].map(|name| has(name, json!({ "type": "string" })));
    schemas["Rule"]["anyOf"] = lists.into_iter().chain(times).collect();
    let variant = json!({ "longUrl": { "minLength": 1 }, "weight": { "maximum": u16::MAX } });
    restrict(&mut schemas["Variant"], variant);
}

fn describe_domains(schemas: &mut Value) {
    let urls = json!({ "rootUrl": { "minLength": 1 }, "notFoundUrl": { "minLength": 1 } });
    restrict(&mut schemas["DomainSettings"], urls);
    // Derived as `allOf` a host and the settings, which nothing can match: the settings allow no other field.
    let mut domain = schemas["Domain"]["allOf"][1].take();
    members(&mut domain["properties"]).extend(members(&mut schemas["DomainSettings"]["properties"]).clone());
    schemas["Domain"] = domain;
}

fn describe_parameters(paths: &mut Value) {
    // The two routes share one type of query, and each refuses the other's parameter.
    for (path, refused) in [("/api/v1/stats", "domain"), ("/api/v1/urls/{code}/stats", "owner")] {
        list(&mut paths[path]["get"]["parameters"]).retain(|parameter| parameter["name"] != refused);
    }
    let key = json!({ "type": "string", "minLength": 1, "maxLength": LONGEST_KEY, "pattern": "^[\\t -~]+$" });
    let version = json!({ "type": "integer", "format": "int64", "minimum": 1, "maximum": u32::MAX });
    for (path, method, name, schema) in [
        ("/api/v1/urls/{code}/history", "get", "cursor", version),
        ("/api/v1/shorten", "post", "Idempotency-Key", key.clone()),
        ("/api/v1/shorten/bulk", "post", "Idempotency-Key", key),
        ("/api/v1/urls", "get", "q", json!({ "type": "string", "maxLength": LONGEST_SEARCH })),
    ] {
        let mut parameters = list(&mut paths[path][method]["parameters"]).iter_mut();
        parameters.find(|parameter| parameter["name"] == name).expect(name)["schema"] = schema;
    }
}

/// A null counts as left out, and `domain` goes only with `code`.
fn exactly_one(schema: &mut Value, names: &[&str]) {
    let choice = |chosen: &&str| {
        let excluded = names.iter().chain((*chosen != "code").then_some(&"domain"));
        let mut properties: Value = excluded.map(|name| (*name, json!({ "type": "null" }))).collect();
        properties[*chosen] = json!({ "type": "string", "minLength": 1 });
        json!({ "required": [chosen], "properties": properties })
    };
    schema["anyOf"] = names.iter().map(choice).collect();
}

/// Adds keywords to a schema's properties. It panics on one that is gone, so that no rule outlives its field.
fn restrict(schema: &mut Value, mut rules: Value) {
    for (name, keywords) in members(&mut rules) {
        members(&mut schema["properties"][name.as_str()]).append(members(keywords));
    }
}

fn members(value: &mut Value) -> &mut serde_json::Map<String, Value> {
    value.as_object_mut().expect("the derived document has this object")
}

fn list(value: &mut Value) -> &mut Vec<Value> {
    value.as_array_mut().expect("the derived document has this list")
}
