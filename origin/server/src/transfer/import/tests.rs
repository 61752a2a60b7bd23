//! The command is always an admin, so what confines other callers is tested here.

use std::sync::Arc;

use clap::Parser;
use hopline_resolve::LinkKey;
use hopline_settings::{LimitSettings, LinkSettings};
use hopline_store::{Location, Migrate, Scope};

use super::*;
use crate::limits::Limits;

#[derive(Parser)]
struct Settings {
    #[command(flatten)]
    links: LinkSettings,
    #[command(flatten)]
    limits: LimitSettings,
}

#[tokio::test]
async fn a_caller_who_is_no_admin_keeps_to_its_own_links_and_its_quota() {
    let folder = tempfile::tempdir().unwrap();
    let store = Store::connect(&Location::Sqlite(folder.path().join("db")), Migrate::AtStart).await.unwrap();
    let settings = Settings::parse_from(["hopline", "--limit-links", "1/day"]);
    let Links { cache, public_url, .. } =
        Links::without_server(&store, settings.links.clone()).await.unwrap();
    let limits = Arc::new(Limits::new(settings.limits, None));
    let links =
        Arc::new(Links::open(store.clone(), cache, limits, settings.links, public_url).await.unwrap());
    let import_as = async |caller: Caller, rows: &str| {
        let (file, links) = (folder.path().join("links.csv"), Arc::clone(&links));
        std::fs::write(&file, format!("code,url,owner\n{rows}")).unwrap();
        // Spawned, as a server would.
        let task = tokio::spawn(async move {
            let (sink, rejects) = (Sink::sql(links.store.clone()), file.with_extension("rejected"));
            import(&links, &sink, &caller, &file, &rejects, &ImportOptions::default(), |_, _| {}).await
        });
        task.await.unwrap()
    };
    let bob = || Caller { name: "bob".into(), owner: "bob".into(), scope: Scope::Write };
    import_as(Caller::command_line("default"), "a,https://example.com/a,alice").await.unwrap();

    let guesses =
        "a,https://example.com/a,alice\na,https://example.com/wrong,alice\nb,https://example.com/b,alice";
    let summary = import_as(bob(), guesses).await.unwrap();
    assert_eq!((summary.created, summary.unchanged, summary.rejected), (1, 0, 2));
    assert_eq!(summary.rejections[0].reason, summary.rejections[1].reason);
    for (code, owner) in [("a", "alice"), ("b", "bob")] {
        assert_eq!(store.link(&LinkKey::new(code, "")).await.unwrap().unwrap().owner, owner);
    }
    assert_eq!(import_as(bob(), "c,https://example.com/c,").await.unwrap_err().code, "quota_exceeded");
}
