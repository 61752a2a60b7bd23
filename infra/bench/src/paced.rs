//! Load at a fixed rate. A request's latency counts from when it was due, so a stall shows in every request
//! that it delays. The timer's millisecond is part of it too.

use std::cell::Cell;
use std::time::Duration;

use futures_util::future::join_all;
use hopline_tests::logs::CHROME;
use http::Request;
use http_body_util::BodyExt;
use hyper::client::conn::http1::{self, SendRequest};
use hyper_util::rt::TokioIo;
use rand::SeedableRng;
use rand::distr::Distribution;
use rand::distr::weighted::WeightedIndex;
use rand::rngs::StdRng;
use tokio::net::TcpStream;
use tokio::time::{Instant, sleep_until};

pub const ZIPF_EXPONENT: f64 = 0.95;
pub const MINT_BODY: &str = r#"{"longUrl": "https://example.com/a/long/address?with=a&query=too"}"#;
const CONNECTIONS: usize = 64;

/// Which of `links` each of a million visits goes to.
pub fn zipf(links: usize) -> Vec<usize> {
    let popularity = WeightedIndex::new((1..=links).map(|rank| (rank as f64).powf(-ZIPF_EXPONENT))).unwrap();
    popularity.sample_iter(StdRng::seed_from_u64(1)).take(1_000_000).collect()
}

pub struct Pace<'a> {
    pub url: &'a str,
    pub per_second: u32,
    pub seconds: u32,
}

#[derive(Default)]
pub struct Answers {
    /// In order of size.
    pub millis: Vec<f64>,
    pub errors: usize,
}

impl Answers {
    pub fn join(parts: impl IntoIterator<Item = Self>) -> Self {
        let mut all = Self::default();
        for part in parts {
            all.millis.extend(part.millis);
            all.errors += part.errors;
        }
        all.millis.sort_by(f64::total_cmp);
        all
    }

    pub fn print(&self, name: &str) {
        let [median, p99, p999, most] = [0.5, 0.99, 0.999, 1.0]
            .map(|share| self.millis[((self.millis.len() - 1) as f64 * share) as usize]);
        println!(
            "  {name:10} {:8} requests, {} errors; ms: median {median:.1}, p99 {p99:.1}, p99.9 {p999:.1}, most {most:.1}",
            self.millis.len(),
            self.errors
        );
    }
}

impl Pace<'_> {
    pub async fn visit(&self, codes: &[String], order: &[usize]) -> Answers {
        let request = |number: usize| Request::get(format!("/{}", codes[order[number % order.len()]]));
        self.send(302, |number| request(number).header("user-agent", CHROME), "").await
    }

    pub async fn mint(&self, key: &str) -> Answers {
        let request = |_| Request::post("/api/v1/shorten").header("authorization", format!("Bearer {key}"));
        self.send(201, request, MINT_BODY).await
    }

    async fn send(
        &self,
        status: u16,
        request: impl Fn(usize) -> http::request::Builder,
        body: &str,
    ) -> Answers {
        let address = self.url.trim_start_matches("http://");
        let connections = join_all((0..CONNECTIONS).map(|_| connect(address))).await;
        let (start, next) = (Instant::now(), Cell::new(0));
        let work = async |mut connection: SendRequest<String>| {
            let mut answers = Answers::default();
            while next.get() < self.per_second * self.seconds {
                let number = next.replace(next.get() + 1);
                let due = start + Duration::from_secs(number.into()) / self.per_second;
                if due > Instant::now() {
                    sleep_until(due).await;
                }
                let request = request(number as usize).header("host", address).body(body.to_owned()).unwrap();
                let exchange = async {
                    connection.ready().await?;
                    let (head, body) = connection.send_request(request).await?.into_parts();
                    body.collect().await.map(|_| head.status)
                };
                answers.errors += usize::from(!exchange.await.is_ok_and(|given| given == status));
                answers.millis.push(due.elapsed().as_secs_f64() * 1_000.0);
            }
            answers
        };
        Answers::join(join_all(connections.into_iter().map(work)).await)
    }
}

async fn connect(address: &str) -> SendRequest<String> {
    let stream = TcpStream::connect(address).await.unwrap();
    stream.set_nodelay(true).unwrap();
    let (sender, connection) = http1::handshake(TokioIo::new(stream)).await.unwrap();
    tokio::spawn(connection);
    sender
}

/// Runs the load on one thread, so that it takes as little as it can from the server.
pub fn on_one_thread<T: Send>(load: impl AsyncFnOnce() -> T + Send) -> T {
    let run = || tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(load());
    std::thread::scope(|scope| scope.spawn(run).join().unwrap())
}
