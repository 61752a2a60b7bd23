//! Records read in the last few seconds, so that a hot link costs no KV read.

use std::cell::{Cell, OnceCell, RefCell};
use std::collections::HashMap;
use std::rc::Rc;

use hopline_resolve::{Millis, Record};
use web_sys::ResponseInit;

const CAPACITY_BYTES: usize = 8 << 20;
const ENTRY_OVERHEAD_BYTES: usize = 256;

pub struct Cached {
    pub record: Record,
    /// The redirect that every visitor gets, once it has been built: without HSTS, and with it.
    pub prepared: [OnceCell<ResponseInit>; 2],
    fresh_until: Millis,
    bytes: usize,
}

pub struct Cache {
    life: Millis,
    entries: RefCell<HashMap<String, Rc<Cached>>>,
    bytes: Cell<usize>,
}

impl Cache {
    pub fn new(life: Millis) -> Self {
        Self { life, entries: RefCell::default(), bytes: Cell::new(0) }
    }

    pub fn get(&self, key: &str, now: Millis) -> Option<Rc<Cached>> {
        self.entries.borrow().get(key).filter(|cached| now < cached.fresh_until).cloned()
    }

    /// Life counts from when KV was asked, so a slow read cannot extend an old value's stay.
    pub fn insert(&self, key: String, record: Record, text_bytes: usize, asked_at: Millis) -> Rc<Cached> {
        let bytes = key.len() + text_bytes + ENTRY_OVERHEAD_BYTES;
        let cached = Rc::new(Cached {
            record,
            prepared: Default::default(),
            fresh_until: asked_at + self.life,
            bytes,
        });
        if self.life == 0 {
            return cached;
        }
        let mut entries = self.entries.borrow_mut();
        // Entries live for seconds, so starting over costs less than tracking which to evict.
        if self.bytes.get() + bytes > CAPACITY_BYTES {
            entries.clear();
            self.bytes.set(0);
        }
        let replaced = entries.insert(key, Rc::clone(&cached)).map_or(0, |old| old.bytes);
        self.bytes.set(self.bytes.get() + bytes - replaced);
        cached
    }
}
