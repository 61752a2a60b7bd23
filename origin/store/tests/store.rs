use futures_util::future::join_all;
use hopline_kv_sync::Ledger;
use hopline_resolve::LinkKey;
use hopline_store::{Content, EdgeState, Link, Store, Write, now, sql};
use tempfile::TempDir;
use uuid::Uuid;

async fn open() -> (Store, TempDir) {
    let folder = tempfile::tempdir().unwrap();
    (Store::open(&folder.path().join("db")).await.unwrap(), folder)
}

async fn put(store: &Store, name: usize) -> Write {
    let mut write = store.write().await.unwrap();
    sql!("INSERT INTO documents (name, body) VALUES (?, 'true')", name.to_string())
        .run(&mut write)
        .await
        .unwrap();
    write
}

async fn has(store: &Store, name: usize) -> bool {
    store.document(&name.to_string()).await.unwrap()
}

#[tokio::test]
async fn an_abandoned_write_is_undone_and_the_rest_of_its_group_commits() {
    let (store, _folder) = open().await;
    let write = async |name| {
        let write = put(&store, name).await;
        if name % 3 != 0 {
            write.commit().await.unwrap();
        }
    };
    join_all((0..30).map(write)).await;
    for name in 0..30 {
        assert_eq!(has(&store, name).await, name % 3 != 0, "{name}");
    }
}

#[tokio::test]
async fn a_commit_reports_the_truth_when_sqlite_undoes_its_group() {
    let (store, _folder) = open().await;
    let first = async { put(&store, 1).await.commit().await };
    let second = async {
        let mut write = put(&store, 2).await;
        // What SQLite does by itself on a full disk.
        sql!("ROLLBACK").run(&mut write).await.unwrap();
        write.commit().await
    };
    let (first, second) = tokio::join!(biased; first, second);
    assert_eq!(first.is_ok(), has(&store, 1).await);
    assert!(second.is_err() && !has(&store, 2).await);
    put(&store, 3).await.commit().await.unwrap();
    assert!(has(&store, 3).await);
}

#[tokio::test]
async fn the_duty_to_publish_is_pruned_only_when_no_namespace_is_owed_it() {
    let (store, _folder) = open().await;
    let link =
        |code| [Link::new(LinkKey::new(code, ""), Uuid::now_v7(), "me".into(), Content::default(), now())];
    let (unowed, owed, next_year) = (link("unowed"), link("owed"), now() + 365 * 86_400_000);
    store.insert_links(unowed.to_vec()).await.unwrap();
    store.prune(next_year).await.unwrap();

    store.register("namespace").await.unwrap();
    store.insert_links(owed.to_vec()).await.unwrap();
    store.prune(next_year).await.unwrap();
    assert_eq!(store.edge_states(&unowed).await.unwrap(), [EdgeState::None]);
    assert_eq!(store.edge_states(&owed).await.unwrap(), [EdgeState::Pending]);
}
