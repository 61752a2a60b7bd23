//! The origin under a steady mix of visits and mints: its latency, and whether anything grows.

use hopline_tests::{Metrics, Origin, visit};

use crate::paced::{Answers, Pace, on_one_thread, zipf};

const LINKS: usize = 100_000;
const SOAK_MINUTES: u32 = 10;

struct Site {
    origin: Origin,
    codes: Vec<String>,
    order: Vec<usize>,
}

impl Site {
    async fn start(settings: &[(&str, &str)]) -> Self {
        let origin = Origin::start(settings).await;
        Self { codes: origin.api.mint_many(LINKS).await, order: zipf(LINKS), origin }
    }

    /// Visits, and a hundredth as many mints.
    fn load(&self, per_second: u32, seconds: u32) -> [Answers; 2] {
        let (url, key) = (&self.origin.url, &self.origin.api.key);
        let [visits, mints] =
            [per_second, per_second / 100].map(|per_second| Pace { url, per_second, seconds });
        on_one_thread(async || tokio::join!(visits.visit(&self.codes, &self.order), mints.mint(key)).into())
    }

    async fn clicks(&self) -> u64 {
        self.origin.api.get("stats").await.expect(200)["clicks"].as_u64().unwrap()
    }
}

pub async fn latency() {
    let site = Site::start(&[]).await;
    println!("\nOrigin at 20,000 redirects and 200 mints a second for 60 s, after 30 s of the same");
    let [warm_up, _] = site.load(20_000, 30);
    let [visits, mints] = site.load(20_000, 60);
    let sent = warm_up.millis.len() + visits.millis.len();
    warm_up.print("Warming up");
    visits.print("Redirects");
    mints.print("Mints");
    Answers::join([visits, mints]).print("Both");
    println!("  {} clicks counted of {sent}", site.clicks().await);
}

pub async fn soak() {
    let metrics = Metrics::on_a_free_port();
    let site = Site::start(&[("HOPLINE_METRICS_LISTEN", &metrics.address)]).await;
    println!(
        "\nOrigin at 5,000 redirects and 50 mints a second, with 2,000 brief connections after each minute"
    );
    for minute in 1..=SOAK_MINUTES {
        let errors = Answers::join(site.load(5_000, 60)).errors;
        for number in 0..2_000 {
            assert_eq!(visit(&site.origin.url, &format!("no-{minute}-{number}")).await.status, 404);
        }
        let megabytes = metrics.value("process_resident_memory_bytes").await / 1e6;
        let files = metrics.value("process_open_fds").await;
        println!("  Minute {minute:2}: {megabytes:4.0} MB, {files:3} open files, {errors} errors");
    }
    println!("  {} clicks counted of {}", site.clicks().await, 5_000 * 60 * SOAK_MINUTES);
}
