//! Importing a large file while a server redirects and mints.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use hopline_tests::{Origin, Process, visit};
use rand::distr::{Alphanumeric, SampleString};

use crate::machine::{median, megabytes, peak_megabytes};

const ROWS: u64 = 1_000_000;
const BETWEEN_REQUESTS: Duration = Duration::from_millis(50);

pub async fn run() {
    println!(
        "\nImport of {ROWS} rows with random codes, dates, titles, tags and clicks, beside a running server"
    );
    let origin = Origin::start(&[]).await;
    write_rows(&origin.folder.path().join("links.csv")).unwrap();

    let started = Instant::now();
    let mut command = Process::spawn(&mut origin.command(&["import", "links.csv"]));
    let (mut mints, mut redirects, mut peak) = (Vec::new(), Vec::new(), 0);
    let use_the_server = async {
        loop {
            let sent = Instant::now();
            let code = origin.api.shorten("https://example.com/live").await;
            mints.push(sent.elapsed().as_secs_f64() * 1_000.0);
            let sent = Instant::now();
            assert_eq!(visit(&origin.url, &code).await.status, 302);
            redirects.push(sent.elapsed().as_secs_f64() * 1_000.0);
            tokio::time::sleep(BETWEEN_REQUESTS).await;
        }
    };
    let watch_memory = async {
        while command.is_running() {
            peak = megabytes(&command).max(peak);
            tokio::time::sleep(Duration::from_millis(20)).await;
        }
    };
    tokio::select! { () = use_the_server => {} () = watch_memory => {} }
    assert!(command.exit_status().await.success(), "{}", command.log());
    println!("  {:.1} s, and {peak} MB at the peak", started.elapsed().as_secs_f64());
    assert!(origin.store().await.link_count().await.unwrap() >= ROWS + mints.len() as u64);
    for (what, millis) in [("mints", mints), ("redirects", redirects)] {
        let (count, longest) = (millis.len(), millis.iter().copied().fold(0.0, f64::max));
        println!(
            "  Meanwhile {count} {what}: {:.1} ms at the median, {longest:.0} ms at most",
            median(millis)
        );
    }

    let started = Instant::now();
    let peak = peak_megabytes(&mut origin.command(&["import", "links.csv"])).await;
    println!("  The same file again: {:.1} s and {peak} MB", started.elapsed().as_secs_f64());
}

/// As a provider exports them: in the order of their making.
fn write_rows(path: &Path) -> std::io::Result<()> {
    let mut file = BufWriter::new(File::create(path)?);
    writeln!(file, "code,url,title,tags,created,clicks")?;
    for row in 0..ROWS {
        let code = Alphanumeric.sample_string(&mut rand::rng(), 10);
        let (site, campaign, created) = (row % 50, row / 1_000, 1_600_000_000 + row * 60);
        writeln!(
            file,
            "{code},https://site{site}.example.com/articles/{row}?utm_source=print,Article {row},campaign-{campaign},{created},{}",
            row % 100
        )?;
    }
    file.flush()
}
