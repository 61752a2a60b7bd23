//! Group commit. SQLite has one writer and a sync costs far more than a row, so the writing connection
//! is lent to each waiting caller in turn, under a savepoint, and they all share one commit.

use std::time::{Duration, Instant};

use sqlx::{Connection as _, SqliteConnection as Connection};
use tokio::sync::{mpsc, oneshot};

use crate::{Error, Result};

/// How long the first caller of a group may be kept waiting by later ones.
const LONGEST_GROUP: Duration = Duration::from_millis(20);

type Borrower = oneshot::Sender<Result<Loan>>;
type Committed = oneshot::Sender<Result<()>>;

enum Message {
    Borrow(Borrower),
    Close(oneshot::Sender<()>),
}

/// The connection, for one caller. Dropping it without [`Loan::commit`] undoes what it wrote.
pub struct Loan(Option<Lent>);

struct Lent {
    connection: Connection,
    give_back: oneshot::Sender<(Connection, Option<Committed>)>,
}

impl Loan {
    pub fn connection(&mut self) -> &mut Connection {
        &mut self.0.as_mut().expect("the loan lasts until commit or drop").connection
    }

    /// Returns once the changes are on disk.
    pub async fn commit(mut self) -> Result<()> {
        let (committed, outcome) = oneshot::channel();
        self.give_back(Some(committed));
        outcome.await.map_err(|_| closed())?
    }

    fn give_back(&mut self, committed: Option<Committed>) {
        if let Some(loan) = self.0.take() {
            let _ = loan.give_back.send((loan.connection, committed));
        }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        self.give_back(None);
    }
}

#[derive(Clone)]
pub(crate) struct Writer(mpsc::UnboundedSender<Message>);

impl Writer {
    pub fn spawn(connection: Connection) -> Self {
        let (sender, queue) = mpsc::unbounded_channel();
        tokio::spawn(Lender { queue, closing: None }.run(connection));
        Self(sender)
    }

    pub async fn begin(&self) -> Result<Loan> {
        let (borrower, loan) = oneshot::channel();
        self.0.send(Message::Borrow(borrower)).map_err(|_| closed())?;
        loan.await.map_err(|_| closed())?
    }

    pub async fn close(&self) {
        let (done, closed) = oneshot::channel();
        if self.0.send(Message::Close(done)).is_ok() {
            let _ = closed.await;
        }
    }
}

struct Lender {
    queue: mpsc::UnboundedReceiver<Message>,
    closing: Option<oneshot::Sender<()>>,
}

impl Lender {
    async fn run(mut self, mut connection: Connection) -> Option<()> {
        while self.closing.is_none() {
            let message = self.queue.recv().await?;
            if let Some(first) = self.borrower(message) {
                connection = self.serve_group(connection, first).await?;
            }
        }
        if let Err(error) = connection.close().await {
            tracing::warn!("the store did not close cleanly: {error}");
        }
        self.closing?.send(()).ok()
    }

    async fn serve_group(&mut self, mut connection: Connection, first: Borrower) -> Option<Connection> {
        if let Err(error) = execute(&mut connection, "BEGIN IMMEDIATE; SAVEPOINT loan").await {
            // Those who queued meanwhile would each wait out the same failure.
            for borrower in std::iter::once(first).chain(std::iter::from_fn(|| self.next_waiting())) {
                let _ = borrower.send(Err(error.clone()));
            }
            return Some(connection);
        }
        let started = Instant::now();
        let mut waiting = Vec::new();
        let mut borrower = first;
        let outcome = loop {
            let (give_back, returned) = oneshot::channel();
            // If the borrower has gone, the dropped loan comes straight back.
            let _ = borrower.send(Ok(Loan(Some(Lent { connection, give_back }))));
            let committed;
            (connection, committed) = returned.await.ok()?;
            // Both fail if SQLite has undone the whole transaction, as it may on a full disk.
            let end_loan =
                if committed.is_some() { "RELEASE loan; SAVEPOINT loan" } else { "ROLLBACK TO loan" };
            waiting.extend(committed);
            if let Err(error) = execute(&mut connection, end_loan).await {
                break Err(error);
            }
            match (started.elapsed() < LONGEST_GROUP).then(|| self.next_waiting()).flatten() {
                Some(next) => borrower = next,
                None => break execute(&mut connection, "COMMIT").await,
            }
        };
        if outcome.is_err() {
            let _ = execute(&mut connection, "ROLLBACK").await;
        }
        for committed in waiting {
            let _ = committed.send(outcome.clone());
        }
        Some(connection)
    }

    fn next_waiting(&mut self) -> Option<Borrower> {
        let message = self.queue.try_recv().ok()?;
        self.borrower(message)
    }

    fn borrower(&mut self, message: Message) -> Option<Borrower> {
        match message {
            Message::Borrow(borrower) => Some(borrower),
            Message::Close(done) => {
                self.closing = Some(done);
                None
            }
        }
    }
}

async fn execute(connection: &mut Connection, statements: &'static str) -> Result<()> {
    sqlx::query(statements).execute(connection).await?;
    Ok(())
}

fn closed() -> Error {
    Error::new("the store is closed")
}
