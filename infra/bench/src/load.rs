//! Load from wrk, measured as the server's CPU time per request, which is far steadier than a rate.

use std::process::Command;

use hopline_tests::{Process, stdout_of};

use crate::machine::{cpu_millis, median, on_core, pin_to_first_core};

const CONNECTIONS: u32 = 32;
const ROUNDS: usize = 5;
pub const ROUND_SECONDS: u32 = 5;

pub struct Contender<'a> {
    pub name: &'a str,
    pub server: &'a Process,
    pub url: String,
    /// Arguments for wrk after the URL.
    pub arguments: Vec<String>,
    /// Finishes the work that the server put off, so that it counts towards the round.
    pub finish: Option<&'a dyn Fn()>,
}

#[derive(Clone, Copy)]
struct Round {
    cpu_micros: f64,
    per_second: f64,
}

/// The first contender is the baseline. Rounds alternate, so that drift in the machine hits all alike.
pub fn compare(title: &str, contenders: &[Contender]) {
    compare_under(title, contenders, Contender::wrk);
}

/// `load` gives how many requests it made in a round.
pub fn compare_under<'a>(title: &str, contenders: &[Contender<'a>], load: impl Fn(&Contender<'a>) -> f64) {
    println!("\n{title}");
    let round = |contender: &Contender<'a>| {
        let before = cpu_millis(contender.server);
        let requests = load(contender);
        contender.finish.inspect(|finish| finish());
        let spent = cpu_millis(contender.server) - before;
        Round {
            cpu_micros: spent as f64 * 1_000.0 / requests,
            per_second: requests / f64::from(ROUND_SECONDS),
        }
    };
    for contender in contenders {
        pin_to_first_core(contender.server);
        round(contender);
    }
    let rounds: Vec<Vec<Round>> = (0..ROUNDS).map(|_| contenders.iter().map(round).collect()).collect();
    let median = |figure: &dyn Fn(&[Round]) -> f64| median(rounds.iter().map(|round| figure(round)));
    for (index, contender) in contenders.iter().enumerate() {
        println!(
            "  {:34} {:7.1} µs CPU a request {:8.0} a second {:6.2} times the baseline",
            contender.name,
            median(&|round| round[index].cpu_micros),
            median(&|round| round[index].per_second),
            median(&|round| round[index].cpu_micros / round[0].cpu_micros),
        );
    }
}

impl Contender<'_> {
    fn wrk(&self) -> f64 {
        let mut wrk = on_core(1, &Command::new("wrk"));
        wrk.args(["-t1", &format!("-c{CONNECTIONS}"), &format!("-d{ROUND_SECONDS}s"), &self.url])
            .args(&self.arguments);
        let report = stdout_of(&mut wrk);
        assert!(
            !report.contains("Non-2xx") && !report.contains("Socket errors"),
            "{} failed:\n{report}",
            self.name
        );
        let requests =
            report.lines().find_map(|line| line.trim().split_once(" requests in")?.0.parse::<f64>().ok());
        requests.expect("wrk reports its request count")
    }
}
