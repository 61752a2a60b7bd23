use hopline_tests::{
    Api, Origin, Process, error_of, eventually, free_port, hopline_command, stdout_of, visit,
};
use serde_json::Value;

#[tokio::test]
async fn a_first_serve_says_how_to_get_a_key_and_commands_find_its_store_from_any_folder() {
    let (home, elsewhere) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let hopline = || hopline_command("hopline", home.path());
    let port = free_port();
    let server =
        Process::listening(hopline().args(["serve", "--listen", &format!("127.0.0.1:{port}")]), port).await;
    eventually("the hint shows", async || server.log().contains("hopline key create me --scope admin")).await;

    let key = stdout_of(hopline().current_dir(&elsewhere).args(["key", "create", "me", "--scope", "admin"]));
    let short_url = stdout_of(hopline().current_dir(&elsewhere).args(["shorten", "example.com/a"]));
    let (url, code) = short_url.rsplit_once('/').unwrap();
    assert_eq!(url, format!("http://127.0.0.1:{port}"));
    assert_eq!(visit(url, code).await.header("location"), "https://example.com/a");
    assert_eq!(Api::new(url, &key).link(code).await["owner"], "default");

    for file in std::fs::read_dir(home.path().join(".local/share/hopline")).unwrap() {
        let stored = std::fs::read(file.unwrap().path()).unwrap();
        assert!(!String::from_utf8_lossy(&stored).contains(&key), "the key is stored in the clear");
    }
}

#[tokio::test]
async fn keys_are_listed_and_revoked() {
    let origin = Origin::start(&[]).await;
    origin.api_for("second", "read");
    assert!(error_of(&mut origin.command(&["key", "revoke", "test"])).contains("several keys"));
    assert!(error_of(&mut origin.command(&["key", "revoke", "nobody"])).contains("no active key"));
    let keys: Value = serde_json::from_str(&origin.run(&["key", "list", "--json"])).unwrap();
    origin.run(&["key", "revoke", keys[1]["id"].as_str().unwrap()]);
    let table = origin.run(&["key", "list"]);
    assert!(table.lines().any(|line| line.contains("revoked") && line.contains("second")), "{table}");
    origin.run(&["key", "revoke", "test"]);
    origin.api.get("urls").await.problem(401, "unauthorized");
}

#[test]
fn flags_outrank_variables_which_outrank_the_file() {
    let home = tempfile::tempdir().unwrap();
    let shorten = |alias: &str| {
        let mut command = hopline_command("hopline", home.path());
        command.args(["shorten", "tel:1", "--alias", alias]);
        command
    };
    let file = "\u{FEFF}aliases = \"any\"\r\nallow_schemes = [\"sms\", \"tel\"]\r\ndata = \"here\"\r\nlisten = \"0.0.0.0:80\"";
    std::fs::write(home.path().join("hopline.toml"), file).unwrap();
    assert!(stdout_of(&mut shorten("a")).ends_with("/a"));
    assert!(home.path().join("here/hopline.db").exists());
    assert!(error_of(shorten("b").env("HOPLINE_ALIASES", "separated")).contains("4 to 20"));
    assert!(
        stdout_of(shorten("c").env("HOPLINE_ALIASES", "separated").args(["--aliases", "any"]))
            .ends_with("/c")
    );
}

#[test]
fn a_wrong_setting_is_named() {
    let home = tempfile::tempdir().unwrap();
    for (file, named) in [
        ("lisen = \"127.0.0.1:1\"", "unknown key `lisen`"),
        ("[server]\nlisten = \"127.0.0.1:1\"", "unknown key `server`"),
        ("max_url_bytes = 9000", "`max_url_bytes` has a wrong value"),
        ("allow_schemes = [\"JavaScript\"]", "never be allowed"),
        ("kv_url = \"https://example.com/\"", "namespace's address"),
        ("public_url = \"https://example.com/links\"", "only a scheme and a host"),
        ("aliases = any", "line 1"),
    ] {
        std::fs::write(home.path().join("hopline.toml"), file).unwrap();
        let error = error_of(hopline_command("hopline", home.path()).args(["key", "list"]));
        assert!(error.contains(named), "{error}");
    }
}

#[test]
fn commands_that_race_to_create_a_store_all_succeed() {
    let home = tempfile::tempdir().unwrap();
    let shorten = || stdout_of(hopline_command("hopline", home.path()).args(["shorten", "example.com"]));
    let urls: std::collections::HashSet<_> = std::thread::scope(|scope| {
        [(); 6].map(|()| scope.spawn(shorten)).map(|thread| thread.join().unwrap()).into()
    });
    assert_eq!(urls.len(), 6);
}

#[test]
fn settings_lead_to_the_store_and_the_public_url_that_they_name() {
    let home = tempfile::tempdir().unwrap();
    let shorten = || {
        let mut command = hopline_command("hopline", home.path());
        command.args(["shorten", "example.com", "--config", "etc/hopline.toml"]).env("HOPLINE_DATA", "");
        command
    };
    std::fs::create_dir(home.path().join("etc")).unwrap();
    for (data, folder) in [("~/mine", "mine"), ("beside", "etc/beside")] {
        let file = format!("data = {data:?}\npublic_url = \"https://go.example/\"");
        std::fs::write(home.path().join("etc/hopline.toml"), file).unwrap();
        assert!(stdout_of(&mut shorten()).starts_with("https://go.example/"));
        assert!(home.path().join(folder).join("hopline.db").exists(), "{data}");
    }
    stdout_of(shorten().env("HOPLINE_DATABASE_URL", "sqlite://by-variable.db"));
    stdout_of(shorten().env("HOPLINE_DATABASE_URL", "sqlite://unused.db").args(["--data", "by-flag"]));
    let exists = |path: &str| home.path().join(path).exists();
    assert!(exists("by-variable.db") && exists("by-flag") && !exists("unused.db"));
}
