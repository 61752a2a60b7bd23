//! A file of links: its dry run, its import, and the way back out.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;
use std::sync::LazyLock;

use hopline::fuzzing::Mover;
use hopline_store::{Location, Migrate, Store};
use tokio::runtime::{Builder, Runtime};

/// A real import needs new stores, which take far longer than a dry run.
const IMPORTED_ONE_IN: u64 = 16;

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_current_thread().enable_all().build().unwrap());
/// A store that only dry runs see. A static is never dropped, so `./x fuzz` clears its folder away.
static EMPTY: LazyLock<Mover> =
    LazyLock::new(|| RUNTIME.block_on(open(&tempfile::tempdir().unwrap().keep(), "empty")).1);

pub fn import(input: &[u8]) {
    let mut hash = DefaultHasher::new();
    hash.write(input);
    let (empty, folder) = (&*EMPTY, tempfile::tempdir().unwrap());
    let promised = RUNTIME.block_on(run(empty, folder.path(), input, true));
    if promised.is_some_and(|counts| counts.created > 0) && hash.finish().is_multiple_of(IMPORTED_ONE_IN) {
        for_real(input);
    }
}

pub fn for_real(input: &[u8]) {
    let folder = tempfile::tempdir().unwrap();
    let folder = folder.path();
    RUNTIME.block_on(async {
        let (store, mover) = open(folder, "first").await;
        let promised = run(&mover, folder, input, true).await.expect("the file is refused");
        let first = run(&mover, folder, input, false).await.unwrap();
        assert_eq!(first, promised, "the dry run said otherwise");
        let again = Counts { created: 0, unchanged: first.created + first.unchanged, ..first };
        assert_eq!(
            run(&mover, folder, input, false).await,
            Some(again),
            "a second import must change nothing"
        );

        let links = as_text(mover.export(false).await);
        assert_eq!(links.lines().count() as u64, first.created);
        for (name, as_csv) in [("from-csv", true), ("from-json", false)] {
            let (store, copy) = open(folder, name).await;
            let counts = run(&copy, folder, &mover.export(as_csv).await.unwrap(), false).await;
            assert_eq!(as_text(copy.export(false).await), links, "{name}: {counts:?}");
            store.close().await;
        }
        store.close().await;
    });
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Counts {
    created: u64,
    unchanged: u64,
    rejected: u64,
}

/// `None` if the file is refused whole.
async fn run(mover: &Mover, folder: &Path, content: &[u8], dry_run: bool) -> Option<Counts> {
    let [file, rejects] = ["links", "rejected.csv"].map(|name| folder.join(name));
    std::fs::write(&file, content).unwrap();
    std::fs::write(&rejects, "").unwrap();
    let summary = match mover.import(&file, &rejects, dry_run).await {
        Ok(summary) => summary,
        Err(problem) if problem.starts_with("unavailable") => panic!("the store got the blame: {problem}"),
        Err(_) => return None,
    };
    let outcomes = summary.created + summary.unchanged + summary.rejected;
    assert!(outcomes >= summary.rows && summary.rejected <= summary.rows, "a row is lost: {summary}");
    assert!(outcomes == summary.rows || may_name_custom_links(content), "a row counts twice: {summary}");

    let rows = csv::ReaderBuilder::new().flexible(true).from_path(&rejects).unwrap().into_records();
    let with_reasons = rows.map(Result::unwrap).filter(|row| !row[1].is_empty());
    assert_eq!(with_reasons.count() as u64, summary.rejected);
    Some(Counts { created: summary.created, unchanged: summary.unchanged, rejected: summary.rejected })
}

/// Only such a column gives a row several links, and each of its names has this word.
fn may_name_custom_links(content: &[u8]) -> bool {
    let letters = content.iter().filter(|byte| byte.is_ascii_alphabetic());
    letters.map(|byte| char::from(byte.to_ascii_lowercase())).collect::<String>().contains("custom")
}

async fn open(folder: &Path, name: &str) -> (Store, Mover) {
    let store = Store::connect(&Location::Sqlite(folder.join(name)), Migrate::AtStart).await.unwrap();
    let mover = Mover::open(&store).await.unwrap();
    (store, mover)
}

fn as_text(export: Result<Vec<u8>, impl std::fmt::Debug>) -> String {
    String::from_utf8(export.unwrap()).unwrap()
}
