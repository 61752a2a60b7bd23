//! One set of checks on the client, run against both the fake and wrangler, so that the fake cannot drift.

use std::collections::{BTreeSet, HashMap};

use hopline_kv_sync::client::{Client, Https, KvError, Pair};
use hopline_tests::Wrangler;
use hopline_tests::fake_kv::{Fault, KvServer};

fn client(url: &str) -> Client<Https> {
    Client::new(Https::new(&url.parse().unwrap(), Some("token")).unwrap())
}

fn pair(key: &str) -> Pair {
    Pair { key: key.into(), value: format!(r#"{{"v":1,"url":"https://example.com/?{key}&é"}}"#) }
}

async fn all_names(client: &Client<Https>) -> Vec<String> {
    let (mut names, mut cursor) = (Vec::new(), Some(String::new()));
    while let Some(at) = cursor {
        let page = client.list(&at).await.unwrap();
        names.extend(page.names);
        cursor = page.cursor;
    }
    names
}

async fn behaves_like_kv(url: &str) {
    let client = client(url);
    assert!(all_names(&client).await.is_empty());

    let awkward = ["%F0%9F%A6%80", "a@go.example", "Case", "case", &"k".repeat(512)].map(String::from);
    let names: BTreeSet<_> = (0..1_000).map(|number| format!("key{number}")).chain(awkward.clone()).collect();
    assert_eq!(client.write(&names.iter().map(|name| pair(name)).collect::<Vec<_>>()).await, Ok(vec![]));
    assert_eq!(all_names(&client).await, Vec::from_iter(names.clone()), "two pages, in byte order");
    let expected: HashMap<_, _> = awkward.iter().map(|name| (name.clone(), pair(name).value)).collect();
    assert_eq!(client.read(&[&awkward[..], &["absent".into()]].concat()).await, Ok(expected));
    assert!(matches!(client.read(&Vec::from_iter(names)[..101]).await, Err(KvError::Rejected(_))));

    let twice = Pair { value: "other".into(), ..pair("innocent") };
    for bad in [pair(".."), pair(&"k".repeat(513)), twice] {
        assert!(matches!(client.write(&[pair("innocent"), bad]).await, Err(KvError::Rejected(_))));
    }
    assert_eq!(
        client.read(&["innocent".into()]).await,
        Ok(HashMap::new()),
        "a rejected batch writes nothing"
    );

    // KV refuses a key within a second of its last write, and those are the ones to send again.
    let mut doomed = vec!["Case".to_owned(), "absent".to_owned()];
    hopline_tests::eventually("KV takes the delete", async || {
        doomed = client.delete(&doomed).await.unwrap();
        doomed.is_empty()
    })
    .await;
    assert_eq!(
        client.read(&["Case".into(), "case".into()]).await.unwrap().into_keys().collect::<Vec<_>>(),
        ["case"]
    );
}

#[tokio::test]
async fn the_client_works_against_the_fake() {
    behaves_like_kv(&KvServer::start().await.url).await;
}

#[tokio::test]
async fn the_client_works_against_wrangler_dev() {
    behaves_like_kv(&Wrangler::start("").await.kv_url).await;
}

#[tokio::test]
async fn empty_pages_and_retry_after_cross_http() {
    let kv = KvServer::start().await;
    let client = client(&kv.url);
    kv.kv().values.insert("only".into(), "one".into());
    kv.kv().faults.extend([Fault::EmptyPage, Fault::EmptyPage]);
    assert_eq!(all_names(&client).await, ["only"]);
    kv.kv().faults.push_back(Fault::Throttled { seconds: 7 });
    assert_eq!(client.write(&[pair("a")]).await, Err(KvError::Throttled { seconds: 7 }));
}
