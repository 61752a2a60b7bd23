use std::collections::BTreeMap;

use hopline_kv_sync::client::{Reply, Request};
use serde_json::{Value, json};

#[derive(Default)]
pub struct FakeKv {
    pub values: BTreeMap<String, String>,
    /// Every call and read fails.
    pub down: bool,
    /// The keys that a Worker has asked for, with the query it sent.
    pub reads: Vec<String>,
}

impl FakeKv {
    pub fn answer(&mut self, request: &Request) -> Reply {
        if self.down {
            return Reply { status: 502, retry_after_seconds: None, body: "<html>Bad gateway</html>".into() };
        }
        assert_eq!((request.method.as_str(), request.path.as_str()), ("PUT", "bulk"));
        for pair in serde_json::from_slice::<Vec<Value>>(&request.body).unwrap() {
            self.values.insert(pair["key"].as_str().unwrap().into(), pair["value"].as_str().unwrap().into());
        }
        let body = json!({ "success": true, "errors": [], "result": null });
        Reply { status: 200, retry_after_seconds: None, body: body.to_string().into() }
    }
}
