//! What the load was told about each link, and so what it may expect.

use std::sync::Mutex;

/// `None` once the link is deleted.
pub type Destination = Option<String>;

pub struct Link {
    pub code: String,
    /// It has a click limit, so KV holds only a marker and every visit reaches the origin.
    pub is_limited: bool,
    history: Mutex<History>,
}

#[derive(Clone)]
pub struct History {
    /// In order, and no two alike.
    pub asked_for: Vec<Destination>,
    /// The index of the last one that was acknowledged. At most one follows it.
    pub acknowledged: usize,
}

impl History {
    pub fn is_in_doubt(&self) -> bool {
        self.acknowledged + 1 < self.asked_for.len()
    }

    /// A change that was not acknowledged may land at any time, and would undo a later one. So none follows it.
    pub fn may_change(&self) -> bool {
        !self.is_in_doubt() && self.asked_for[self.acknowledged].is_some()
    }

    pub fn may_be_latest(&self) -> &[Destination] {
        &self.asked_for[self.acknowledged..]
    }
}

impl Link {
    pub fn new(code: String, destination: String, is_limited: bool) -> Self {
        let history = History { asked_for: vec![Some(destination)], acknowledged: 0 };
        Self { code, is_limited, history: Mutex::new(history) }
    }

    pub fn history(&self) -> History {
        self.history.lock().unwrap().clone()
    }

    /// Whether the change may be sent.
    pub fn begin_change(&self, to: &Destination) -> bool {
        let mut history = self.history.lock().unwrap();
        let may_change = history.may_change();
        history.asked_for.extend(may_change.then(|| to.clone()));
        may_change
    }

    pub fn acknowledge_change(&self) {
        self.history.lock().unwrap().acknowledged += 1;
    }
}
