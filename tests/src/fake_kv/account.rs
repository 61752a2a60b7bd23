use std::collections::VecDeque;

use hopline_resolve::Millis;

const WINDOW: Millis = 300_000;
const CALLS_PER_WINDOW: usize = 1_200;
const DAY: Millis = 86_400_000;

/// The limits that an account's namespaces share.
#[derive(Default)]
pub struct Account {
    recent_calls: VecDeque<Millis>,
    locked_until: Millis,
    pub calls: usize,
    pub most_calls_in_five_minutes: usize,
    /// Calls made while a `Retry-After` or a lockout was running.
    pub calls_while_locked: usize,
    /// Writes a day, and also deletes a day.
    pub daily_quota: Option<u64>,
    day: i64,
    /// Writes and deletes.
    pub used_today: [u64; 2],
}

impl Account {
    /// Counts a call, and gives the seconds for which the account is locked, if it is.
    pub fn call(&mut self, now: Millis) -> Option<u32> {
        while self.recent_calls.pop_front_if(|call| *call <= now - WINDOW).is_some() {}
        self.recent_calls.push_back(now);
        self.calls += 1;
        self.most_calls_in_five_minutes = self.most_calls_in_five_minutes.max(self.recent_calls.len());
        if now < self.locked_until {
            self.calls_while_locked += 1;
        } else if self.recent_calls.len() > CALLS_PER_WINDOW {
            self.locked_until = now + WINDOW;
        }
        (now < self.locked_until).then(|| ((self.locked_until - now + 999) / 1_000) as u32)
    }

    pub fn was_overrun(&self) -> bool {
        self.most_calls_in_five_minutes > CALLS_PER_WINDOW
    }

    pub fn lock(&mut self, until: Millis) {
        self.locked_until = until;
    }

    /// Takes one write or delete from today's quota, if there is one.
    pub fn spend(&mut self, is_delete: bool, now: Millis) -> bool {
        if std::mem::replace(&mut self.day, now / DAY) != now / DAY {
            self.used_today = [0; 2];
        }
        let used = &mut self.used_today[usize::from(is_delete)];
        let allowed = self.daily_quota.is_none_or(|quota| *used < quota);
        *used += u64::from(allowed);
        allowed
    }
}
