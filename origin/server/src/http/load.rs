//! Sheds requests under overload. Only those that wait for the store count, and the API gives way first.

use std::pin::Pin;
use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};
use std::task::{Context, Poll};

use hyper::body::{Body, Bytes, Frame, Incoming, SizeHint};

#[derive(Clone, Copy)]
pub enum Work {
    Lookup,
    Api,
}

pub struct Load {
    pending: Arc<AtomicI64>,
    most: i64,
}

/// A place among the pending requests, until it is dropped.
pub struct Turn<'a>(&'a Load);

impl Load {
    pub fn new(most: u32) -> Self {
        Self { pending: Arc::default(), most: most.into() }
    }

    pub fn admit(&self, work: Work) -> Option<Turn<'_>> {
        let most = match work {
            Work::Lookup => self.most,
            Work::Api => self.most / 4,
        };
        let (earlier, turn) = (self.pending.fetch_add(1, Ordering::Relaxed), Turn(self));
        (earlier < most).then_some(turn)
    }

    /// For the body of a request that has a turn. Slow senders could otherwise take every turn.
    pub fn uncounted_while_awaiting(&self, body: Incoming) -> Upload {
        Upload { body, pending: Arc::clone(&self.pending), is_awaited: false }
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.pending.fetch_sub(1, Ordering::Relaxed);
    }
}

pub struct Upload {
    body: Incoming,
    pending: Arc<AtomicI64>,
    is_awaited: bool,
}

impl Upload {
    fn set_awaited(&mut self, is_awaited: bool) {
        let was_awaited = std::mem::replace(&mut self.is_awaited, is_awaited);
        self.pending.fetch_add(i64::from(was_awaited) - i64::from(is_awaited), Ordering::Relaxed);
    }
}

impl Body for Upload {
    type Data = Bytes;
    type Error = hyper::Error;

    fn poll_frame(
        mut self: Pin<&mut Self>,
        context: &mut Context,
    ) -> Poll<Option<hyper::Result<Frame<Bytes>>>> {
        let frame = Pin::new(&mut self.body).poll_frame(context);
        self.set_awaited(frame.is_pending());
        frame
    }

    fn size_hint(&self) -> SizeHint {
        self.body.size_hint()
    }
}

impl Drop for Upload {
    fn drop(&mut self) {
        self.set_awaited(false);
    }
}
