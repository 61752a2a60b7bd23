//! Counts in this process's memory, which is bounded: past it, the quietest subjects are forgotten.

use std::sync::{Arc, Mutex, PoisonError};

use hopline_resolve::Millis;
use quick_cache::sync::Cache;

use super::Limit;

const REMEMBERED_SUBJECTS: usize = 100_000;

#[derive(Default)]
struct Window {
    ends_at: Millis,
    used: u32,
    has_refused: bool,
}

impl Window {
    fn seconds_left(&self, now: Millis) -> u32 {
        ((self.ends_at - now).max(0).unsigned_abs().div_ceil(1_000)) as u32
    }
}

pub struct Windows(Cache<(Limit, String), Arc<Mutex<Window>>>);

impl Default for Windows {
    fn default() -> Self {
        Self(Cache::new(REMEMBERED_SUBJECTS))
    }
}

impl Windows {
    /// `Err` holds the seconds to wait.
    pub fn take(
        &self,
        limit: Limit,
        subject: &str,
        cost: u32,
        (most, seconds): (u32, u32),
        now: Millis,
    ) -> Result<(), u32> {
        self.update(limit, subject, |window| {
            if window.ends_at <= now {
                *window = Window { ends_at: now + Millis::from(seconds) * 1_000, ..Window::default() };
            }
            if cost > most - window.used {
                window.has_refused = true;
                return Err(window.seconds_left(now));
            }
            window.used += cost;
            Ok(())
        })
    }

    /// Remembers a refusal by the fleet's count, and gives its wait back.
    pub fn refuse(&self, limit: Limit, subject: &str, wait: u32, now: Millis) -> u32 {
        self.update(limit, subject, |window| {
            (window.ends_at, window.has_refused) = (now + Millis::from(wait) * 1_000, true)
        });
        wait
    }

    pub fn refused_for(&self, limit: Limit, subject: &str, now: Millis) -> Option<u32> {
        let window = self.0.get(&(limit, subject.to_owned()))?;
        let window = window.lock().unwrap_or_else(PoisonError::into_inner);
        (window.has_refused && now < window.ends_at).then(|| window.seconds_left(now))
    }

    fn update<T>(&self, limit: Limit, subject: &str, change: impl FnOnce(&mut Window) -> T) -> T {
        let new = || Ok::<_, std::convert::Infallible>(Arc::default());
        let Ok(window) = self.0.get_or_insert_with(&(limit, subject.to_owned()), new);
        change(&mut window.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_refusal_costs_nothing_and_says_when_the_window_ends() {
        let windows = Windows::default();
        let take = |cost, now| windows.take(Limit::Links, "me", cost, (10, 60), now);
        assert_eq!(
            [take(8, 0), take(3, 500), take(2, 1_000), take(1, 59_999)],
            [Ok(()), Err(60), Ok(()), Err(1)]
        );
        assert_eq!(windows.refused_for(Limit::Links, "me", 30_000), Some(30));
        assert_eq!((take(10, 60_000), windows.refused_for(Limit::Links, "me", 60_000)), (Ok(()), None));
    }
}
