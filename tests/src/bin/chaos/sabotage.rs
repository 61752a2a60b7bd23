//! Damage that the load is not told about, to prove that each check can fail.

use std::time::Duration;

use hopline_store::now;
use hopline_tests::logs::{click, gzip, key_at, ndjson};
use nix::sys::signal::Signal;
use serde_json::json;

use crate::faults::recovers;
use crate::load::{Kind, Load};
use crate::stack::{Part, Stack};

pub async fn everything(stack: &mut Stack, load: &Load) {
    // Old links, which the load no longer changes.
    let (links, api) = (load.links(), stack.origin.api.clone());
    let [hot, reverted, paused, overwritten, ..] = &links[..] else { unreachable!() };

    let former = reverted.history().asked_for.remove(0);
    load.change(reverted, Some(load.new_destination())).await;
    api.edit(&reverted.code, json!({ "longUrl": former })).await.expect(200);
    load.visit(Kind::OriginVisit, reverted).await;

    api.edit(&paused.code, json!({ "status": "paused" })).await.expect(200);
    load.visit(Kind::OriginVisit, paused).await;
    api.edit(&paused.code, json!({ "status": "active" })).await.expect(200);

    api.published(&overwritten.code).await;
    let foreign = json!({ "v": 1, "url": load.new_destination() });
    stack.kv.kv().values.insert(overwritten.code.clone(), foreign.to_string());

    api.shorten(&load.new_destination()).await;

    stack.bucket.put((key_at(now(), 0), gzip(ndjson([&click(&hot.code, now())])))).await;

    stack.process(Part::Consumer).signal(Signal::SIGSTOP);
    recovers(stack, load, "sabotage", Duration::from_secs(8)).await;
    stack.process(Part::Consumer).signal(Signal::SIGCONT);
}
