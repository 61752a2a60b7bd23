//! Several instances on real MySQL and Valkey, and what happens when those fail.

mod faults;
mod moving;
mod sharding;
mod together;

use hopline_tests::services::{MySql, Valkey, new_database};
use hopline_tests::{Origin, Reply, visit};

pub const URL: &str = "https://example.com/";

pub struct Fleet<const N: usize> {
    pub origins: [Origin; N],
    pub valkey: Valkey,
    pub mysql: MySql,
}

impl<const N: usize> Fleet<N> {
    pub async fn start(settings: &[(&str, &str)]) -> Self {
        let (mysql, valkey) = tokio::join!(MySql::start(), Valkey::start());
        let database = new_database(&mysql.url).await;
        // A busy test machine must not trip the breaker.
        let shared = [
            ("HOPLINE_DATABASE_URL", &*database),
            ("HOPLINE_CACHE_URL", &valkey.url),
            ("HOPLINE_CACHE_TIMEOUT_MS", "1000"),
        ];
        let settings = [&shared, settings].concat();
        // At once, as a deployment starts them on an empty database.
        let origins = futures_util::future::join_all((0..N).map(|_| Origin::start(&settings))).await;
        Self { origins: origins.try_into().ok().unwrap(), valkey, mysql }
    }

    pub async fn visit_all(&self, code: &str) -> Vec<Reply> {
        futures_util::future::join_all(self.origins.iter().map(|origin| visit(&origin.url, code))).await
    }

    pub async fn all_answer(&self, code: &str, status: u16) -> bool {
        self.visit_all(code).await.iter().all(|reply| reply.status == status)
    }
}

/// How many times the server has been asked for this link since it began recording.
pub async fn queries_for(server: &MySql, code: &str) -> usize {
    let is_lookup = |statement: &str| statement.contains("FROM links WHERE") && statement.contains(code);
    server.statements().await.iter().filter(|(_, statement)| is_lookup(statement)).count()
}
