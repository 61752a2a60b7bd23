//! The second reading of a file, on a thread of its own, in large windows sorted by code.
//!
//! Most indexes are in the order of codes. Rows in any other order would each dirty their own page of each,
//! and writing those pages would take most of an import's time.

use tokio::sync::mpsc;

use super::entry::{self, Entry, Reading};
use super::read::Row;
use super::survey::Plan;
use crate::http::Problem;

/// Two are in memory at a time.
const WINDOW_BYTES: usize = 24 * 1024 * 1024;

pub struct Windows {
    filled: mpsc::Receiver<Vec<Row>>,
    reader: tokio::task::JoinHandle<Result<(), Problem>>,
}

impl Windows {
    pub fn open(plan: &Plan) -> Self {
        let (sender, filled) = mpsc::channel(1);
        let (source, reading) = (plan.source.clone(), plan.reading.clone());
        let reader = tokio::task::spawn_blocking(move || {
            let stopped = || Problem::later("The import was stopped.");
            let send = |mut window: Vec<Row>| {
                // Stable, so that of two rows with one code, the first in the file gets it.
                window.sort_by_cached_key(|row| first_code(row, &reading));
                sender.blocking_send(window).map_err(|_| stopped())?;
                // The next is not begun until this one is taken.
                tokio::runtime::Handle::current().block_on(sender.reserve()).map(drop).map_err(|_| stopped())
            };
            let (mut window, mut bytes) = (Vec::new(), 0);
            source.read(&mut |row| {
                bytes += row.bytes();
                window.push(row);
                if bytes >= WINDOW_BYTES {
                    bytes = 0;
                    send(std::mem::take(&mut window))?;
                }
                Ok(())
            })?;
            send(window)
        });
        Self { filled, reader }
    }

    pub async fn next(&mut self) -> Result<Option<Vec<Row>>, Problem> {
        match self.filled.recv().await {
            Some(window) => Ok(Some(window)),
            None => (&mut self.reader).await.map_err(Problem::unavailable)?.map(|()| None),
        }
    }
}

fn first_code(row: &Row, reading: &Reading) -> Option<String> {
    entry::names(row).swap_remove(0).code.or_else(|| {
        let id = Entry::read(row, reading).ok()?.id(None, &reading.deriver);
        Some(reading.deriver.code(id, 0))
    })
}
