use hopline_tests::{Api, Origin};
use serde_json::json;

/// Follows the cursor to the end.
async fn listed(api: &Api, query: &str) -> Vec<String> {
    let (mut codes, mut cursor) = (Vec::new(), String::new());
    loop {
        let page = api.get(&format!("urls?{query}&cursor={cursor}")).await.expect(200);
        codes.extend(
            page["items"]
                .as_array()
                .unwrap()
                .iter()
                .map(|link| link["shortCode"].as_str().unwrap().to_owned()),
        );
        let Some(next) = page["nextCursor"].as_str() else { return codes };
        cursor = next.into();
    }
}

#[tokio::test]
async fn search_matches_the_starts_of_codes_hosts_and_words() {
    let origin = Origin::start(&[]).await;
    let api = &origin.api;
    for (alias, url, title, tag) in [
        ("spring-sale", "https://www.Shop.example/", "Große Aktion: 50% off", "ads"),
        ("our_docs", "https://bücher.example/shop", "The e-mail guide", "help"),
        ("gone-away", "https://docs.example/", "The old guide", "help"),
    ] {
        api.mint(json!({ "longUrl": url, "customAlias": alias, "title": title, "tags": [tag] })).await;
    }
    api.delete("gone-away").await;
    for (query, expected) in [
        ("owner=&tag=&q=&limit=", &["our_docs", "spring-sale"][..]),
        ("q=spring", &["spring-sale"]),
        ("q=shop", &["spring-sale"]),
        ("q=WWW.sh", &["spring-sale"]),
        ("q=GROß", &["spring-sale"]),
        ("q=50%25", &["spring-sale"]),
        ("q=mail", &["our_docs"]),
        ("q=Bücher", &["our_docs"]),
        ("q=gui+e-m", &["our_docs"]),
        ("tag=help", &["our_docs"]),
        ("tag=help&q=spring", &[]),
        ("tag=hel", &[]),
        ("q=sale", &[]),
        ("q=%25", &[]),
        ("q=_", &[]),
        ("q='+OR+1=1", &[]),
    ] {
        assert_eq!(listed(api, query).await, expected, "{query}");
    }
    api.edit("our_docs", json!({ "title": "Handbook", "tags": null })).await.expect(200);
    assert_eq!(listed(api, "q=hand").await, ["our_docs"]);
    assert!(listed(api, "q=mail").await.is_empty() && listed(api, "tag=help").await.is_empty());
}

#[tokio::test]
async fn pages_hold_every_link_once_newest_first() {
    let origin = Origin::start(&[]).await;
    // More than a search fetches by index.
    let mut codes = origin.api.mint_many(2_100).await;
    codes.reverse();
    let other = origin.api.shorten("https://other.example/").await;
    assert_eq!(listed(&origin.api, "q=example.c&limit=700").await, codes);
    codes.insert(0, other);
    assert_eq!(listed(&origin.api, "limit=1000").await, codes);
    for query in ["limit=0", "limit=1001", "limit=many", "cursor=nonsense"] {
        origin.api.get(&format!("urls?{query}")).await.problem(400, "invalid_query");
    }
}
