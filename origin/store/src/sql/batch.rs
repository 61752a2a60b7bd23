//! Joins concurrent calls into one. Each SQLite statement is a trip to another thread, which costs more
//! than the statement itself.
//!
//! A call never joins a batch that has begun, so it sees all that was committed before it.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use opentelemetry::Context;
use opentelemetry::trace::TraceContextExt;
use tokio::sync::oneshot;

use super::Pools;
use crate::{Error, Result, Store};

type Reply<Out> = oneshot::Sender<Result<Out>>;
/// The calls that wait, or `None` while no task works on them.
type Waiting<In, Out> = Option<Vec<(In, Reply<Out>)>>;

pub(crate) struct Batches<In, Out>(Arc<Mutex<Waiting<In, Out>>>);

impl<In, Out> Clone for Batches<In, Out> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<In, Out> Default for Batches<In, Out> {
    fn default() -> Self {
        Self(Arc::default())
    }
}

impl<In: Send + 'static, Out: Send + 'static> Batches<In, Out> {
    /// `work` gives one result for each input, in order.
    pub async fn call<F: Future<Output = Result<Vec<Out>>> + Send + 'static>(
        &self,
        store: &Store,
        input: In,
        work: fn(Store, Vec<In>) -> F,
    ) -> Result<Out> {
        // MySQL does better with calls side by side, and a trace should show its own statements.
        if matches!(store.pools, Pools::MySql { .. }) || Context::map_current(|now| now.span().is_recording())
        {
            return work(store.clone(), vec![input]).await?.pop().ok_or_else(unanswered);
        }
        let (reply, answer) = oneshot::channel();
        let is_first = {
            let mut waiting = self.waiting();
            let is_first = waiting.is_none();
            waiting.get_or_insert_default().push((input, reply));
            is_first
        };
        if is_first {
            tokio::spawn(self.clone().work_off(store.clone(), work));
        }
        answer.await.map_err(|_| unanswered())?
    }

    async fn work_off<F: Future<Output = Result<Vec<Out>>> + Send + 'static>(
        self,
        store: Store,
        work: fn(Store, Vec<In>) -> F,
    ) {
        loop {
            // Lets the requests that are ready to run join in.
            tokio::task::yield_now().await;
            let Some((inputs, replies)) = self.next_batch() else { return };
            // As a task, so that a panic fails one batch and not every later one.
            match tokio::spawn(work(store.clone(), inputs)).await.map_err(Error::new).flatten() {
                Ok(outputs) => {
                    replies.into_iter().zip(outputs).for_each(|(reply, output)| drop(reply.send(Ok(output))))
                }
                Err(error) => replies.into_iter().for_each(|reply| drop(reply.send(Err(error.clone())))),
            }
        }
    }

    fn next_batch(&self) -> Option<(Vec<In>, Vec<Reply<Out>>)> {
        let mut waiting = self.waiting();
        let calls = waiting.take().filter(|calls| !calls.is_empty())?;
        *waiting = Some(Vec::new());
        Some(calls.into_iter().unzip())
    }

    fn waiting(&self) -> MutexGuard<'_, Waiting<In, Out>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

fn unanswered() -> Error {
    Error::new("the store gave no answer")
}
