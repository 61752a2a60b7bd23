//! Single behaviours that take minutes or days of real time.

use hopline_kv_sync::verify::Mend;
use hopline_kv_sync::{Options, Order, Policy};
use hopline_tests::fake_kv::Fault;

use crate::fleet::{Fleet, link, options};

async fn fleet(policy: Policy, old_links: usize) -> Fleet {
    Fleet::start(1, Options::default(), policy, old_links).await
}

#[tokio::test(start_paused = true)]
async fn the_busiest_fleet_stays_within_the_api_budget_and_one_write_a_second() {
    let mut fleet = fleet(Policy::default(), 30).await;
    let mirror = fleet.mirrors[0].0.clone();
    let verifier =
        tokio::spawn(async move { while mirror.verify(Mend::default(), |_, _| {}).await.is_ok() {} });
    for tick in 0..4_000 {
        fleet.database.change(&link(tick % 7), false);
        if tick % 50 == 0 {
            fleet.replace_publisher(tick / 50 % 4, true);
            fleet.backfill(tick / 50 % 2, Order::default(), true).await;
        }
        fleet.pause(100).await;
    }
    verifier.abort();
    let most = fleet.account.lock().unwrap().most_calls_in_five_minutes;
    assert!((550..=625).contains(&most), "{most} calls in five minutes");
    assert!(fleet.mirrors.iter().all(|(_, network)| network.kv().writes_too_soon == 0));
}

#[tokio::test(start_paused = true)]
async fn retry_after_silences_the_whole_account() {
    let fleet = fleet(Policy::default(), 0).await;
    fleet.mirrors[0].1.kv().faults.push_back(Fault::Throttled { seconds: 120 });
    fleet.database.change(&link(0), false);
    fleet.pause(5_000).await;
    let calls = fleet.account.lock().unwrap().calls;
    fleet.database.change(&link(1), false);
    fleet.pause(110_000).await;
    assert_eq!(fleet.account.lock().unwrap().calls, calls);
    assert!(fleet.status(1).await.throttled_until.is_some());
    fleet.pause(10_000).await;
    assert_eq!([fleet.values(0), fleet.values(1)], [fleet.expected(), fleet.expected()]);
}

#[tokio::test(start_paused = true)]
async fn a_rejected_key_is_set_aside_and_taken_down_and_blocks_no_other() {
    let fleet = fleet(Policy::default(), 0).await;
    fleet.database.change(&link(7), false);
    fleet.pause(5_000).await;
    fleet.mirrors[0].1.kv().rejected_keys.insert("link-7".into());
    (0..100).for_each(|number| fleet.database.change(&link(number), false));
    fleet.pause(30_000).await;
    let mut expected = fleet.expected();
    expected.remove("link-7");
    assert_eq!(fleet.values(0), expected);
    assert_eq!(fleet.status(0).await.set_aside_keys, ["link-7"]);

    fleet.mirrors[0].1.kv().rejected_keys.clear();
    assert!(fleet.quiet().await);
    assert_eq!(fleet.values(0), fleet.expected());
}

#[tokio::test(start_paused = true)]
async fn with_no_writes_left_a_changed_link_is_deleted_and_comes_back_the_next_day() {
    let fleet = Fleet::start(1, options(), Policy::default(), 0).await;
    fleet.account.lock().unwrap().daily_quota = Some(4);
    (0..2).for_each(|number| fleet.database.change(&link(number), false));
    fleet.pause(5_000).await;
    fleet.database.change(&link(0), false);
    fleet.pause(8_000).await;
    for mirror in 0..2 {
        assert_eq!(fleet.values(mirror).into_keys().collect::<Vec<_>>(), ["link-1"]);
    }
    fleet.pause(80_000).await;
    assert_eq!(fleet.values(0), fleet.expected());
}

#[tokio::test(start_paused = true)]
async fn hot_links_enter_within_the_days_writes_and_cold_ones_leave() {
    let fleet = Fleet::start(1, options(), Policy { hot_keys: Some(20), daily_writes: Some(25) }, 50).await;
    let writes_today = || fleet.account.lock().unwrap().used_today[0];
    fleet.database.tables().ranking = (0..50).map(link).collect();
    fleet.pause(20_000).await;
    assert_eq!(writes_today(), 20, "a fifth of the writes is held back");

    let mirror = usize::from(fleet.values(0).is_empty());
    fleet.database.change(&link(0), false);
    fleet.database.change(&link(49), false);
    fleet.pause(5_000).await;
    assert_eq!(fleet.values(mirror)["link-0"], fleet.expected()["link-0"]);
    assert!(!fleet.values(mirror).contains_key("link-49") && writes_today() <= 22);

    fleet.database.tables().ranking = vec![link(0), link(49)];
    fleet.pause(120_000).await;
    for mirror in 0..2 {
        assert_eq!(fleet.values(mirror).into_keys().collect::<Vec<_>>(), ["link-0", "link-49"]);
    }
}

#[tokio::test(start_paused = true)]
async fn the_background_check_mends_drift_and_leaves_unknown_keys() {
    let fleet =
        Fleet::start(1, Options { check_interval: Some(5_000), ..options() }, Policy::default(), 0).await;
    (0..250).for_each(|number| fleet.database.change(&link(number), false));
    assert!(fleet.quiet().await);
    {
        let mut kv = fleet.mirrors[0].1.kv();
        kv.values.remove("link-3");
        kv.values.insert("link-99".into(), "wrong".into());
        kv.values.insert("not:ours".into(), "theirs".into());
    }
    fleet.pause(200_000).await;
    let mut expected = fleet.expected();
    expected.insert("not:ours".into(), "theirs".into());
    assert_eq!(fleet.values(0), expected);
    assert_eq!(fleet.status(0).await.last_check.unwrap().findings.unknown.keys, ["not:ours"]);
}

#[tokio::test(start_paused = true)]
async fn verify_waits_out_kvs_lag_before_it_calls_anything_drift() {
    let fleet = fleet(Policy::default(), 0).await;
    let (mirror, network) = &fleet.mirrors[0];
    for (catches_up, stale) in [(true, 0), (false, 1)] {
        fleet.database.change(&link(0), false);
        fleet.pause(100_000).await;
        network.kv().lagging_view = Some(fleet.values(0));
        fleet.database.change(&link(0), false);
        fleet.pause(3_000).await;
        let catch_up = |_, waiting: bool| drop(network.kv().lagging_view.take_if(|_| waiting && catches_up));
        let findings = mirror.verify(Mend::default(), catch_up).await.unwrap();
        assert_eq!((findings.stale.count, findings.in_flight), (stale, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_backfill_sends_deletes_first_then_the_hottest_and_keeps_to_its_rate() {
    let fleet = fleet(Policy::default(), 200).await;
    fleet.database.change(&link(50), true);
    fleet.database.tables().ranking = [70, 9, 120].map(link).into();
    fleet.pause(5_000).await;
    fleet.mirrors[0].1.kv().writes.clear();
    fleet.backfill(0, Order { top: None, rate: 10.try_into().ok() }, false).await;
    fleet.pause(10_000).await;
    assert!((70..=101).contains(&fleet.values(0).len()), "{}", fleet.values(0).len());

    assert!(fleet.quiet().await);
    let written = fleet.mirrors[0].1.kv().writes.concat();
    assert_eq!(written[..4], ["link-50", "link-70", "link-9", "link-120"]);
    assert_eq!((written.len(), fleet.values(0)), (200, fleet.expected()), "each link is written once");
}
