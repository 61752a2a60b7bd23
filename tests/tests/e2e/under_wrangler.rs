use hopline_tests::{Api, Origin, Wrangler, eventually, free_port, visit};

#[tokio::test]
async fn a_link_lives_and_dies_under_wrangler_dev() {
    let port = free_port();
    let edge = Wrangler::start(&format!("http://127.0.0.1:{port}")).await;
    let mut origin =
        Origin::start_on(port, &[("HOPLINE_KV_URL", &edge.kv_url), ("HOPLINE_PUBLIC_URL", &edge.url)]).await;
    let api = Api::new(&edge.url, &origin.api.key);

    let code = api.shorten("https://example.com/").await;
    assert_eq!(api.link(&code).await["shortUrl"], format!("{}/{code}", edge.url));
    assert_eq!(visit(&edge.url, &code).await.status, 302);

    api.published(&code).await;
    assert!(origin.process.terminate().await.success());
    assert_eq!(visit(&edge.url, &code).await.header("location"), "https://example.com/");
    assert_eq!(visit(&edge.url, "unpublished").await.status, 503);

    origin.restart().await;
    assert_eq!(api.delete(&code).await.status, 204);
    api.published(&code).await;
    origin.process.kill();
    eventually("the edge gives 410", async || visit(&edge.url, &code).await.status == 410).await;
}
