use super::*;

const SETTLE: Millis = 600_000;

fn attempted(at: Millis) -> KeyState {
    let mut state = KeyState::default();
    state.enqueue(Priority::Live, at);
    state.begin(1, at, SETTLE);
    state
}

#[test]
fn a_change_during_a_write_is_written_a_second_later() {
    let mut state = attempted(10_000);
    state.enqueue(Priority::Live, 10_100);
    state.succeed(1, Some(1), 10_200);
    assert_eq!(state.queued.map(|queued| queued.due_at), Some(11_200));
}

#[test]
fn an_unanswered_write_is_repeated_once_it_has_settled() {
    let mut state = attempted(10_000);
    state.begin(2, 20_000, SETTLE);
    state.succeed(2, Some(2), 20_100);
    // The first answer turns up after all, and must not undo the rewrite.
    state.succeed(1, Some(1), 30_000);
    assert_eq!(state.published_version, Some(2));
    assert_eq!(state.queued.map(|queued| queued.due_at), Some(10_000 + SETTLE));

    state.begin(3, 10_000 + SETTLE, SETTLE);
    state.succeed(3, Some(2), 10_100 + SETTLE);
    assert_eq!(state.queued, None);
}

#[test]
fn a_repair_does_not_wait_for_the_rewrite_after_settling() {
    let mut state = attempted(10_000);
    state.begin(2, 20_000, SETTLE);
    state.succeed(2, Some(2), 20_100);
    state.distrust(true, 30_000);
    assert_eq!(state.queued.map(|queued| (queued.since, queued.due_at)), Some((30_000, 30_000)));
}

#[test]
fn a_key_is_present_until_its_delete_has_settled() {
    let mut state = attempted(10_000);
    state.begin(2, 20_000, SETTLE);
    state.succeed(2, None, 20_100);
    assert!(state.is_present());
    state.begin(3, 10_000 + SETTLE, SETTLE);
    state.succeed(3, None, 10_100 + SETTLE);
    assert!(state.is_idle());
}
