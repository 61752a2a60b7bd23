use hopline_tests::{hopline_command, stdout_of};
use serde_json::{Value, json};

#[test]
fn config_shows_each_source_and_no_secret_and_makes_no_store() {
    let home = tempfile::tempdir().unwrap();
    let file = "aliases = 'any'\nmax_url_bytes = 100\ndata = 'here'\nwebhook_url = ['https://hooks.example/hunter2']";
    std::fs::write(home.path().join("hopline.toml"), file).unwrap();
    let mut config = hopline_command("hopline", home.path());
    config.args(["config", "--listen", "0.0.0.0:80"]).env("HOPLINE_MAX_URL_BYTES", "200");
    config.env("HOPLINE_DATABASE_URL", "mysql://me:hunter2@db/links");
    let text = stdout_of(&mut config);
    assert!(text.lines().any(|line| line == "aliases = \"any\"  # file"), "{text}");

    // Every setting whose name suggests a secret, so that a new one cannot be forgotten.
    let settings: Value = serde_json::from_str(&stdout_of(config.arg("--json"))).unwrap();
    let names = settings.as_object().unwrap().keys();
    for name in names.filter(|name| {
        ["secret", "token", "password", "_key", "properties"].iter().any(|word| name.contains(word))
    }) {
        if !["require_edge_secret", "logs_access_key_id", "kv_hot_keys"].contains(&name.as_str()) {
            config.env(format!("HOPLINE_{}", name.to_uppercase()), "hunter2");
        }
    }
    let text = stdout_of(&mut config);
    assert!(!text.contains("hunter2"), "{text}");
    let settings: Value = serde_json::from_str(&text).unwrap();
    for (name, value, source) in [
        ("listen", json!(["0.0.0.0:80"]), "flag"),
        ("max_url_bytes", json!(["200"]), "variable"),
        ("cache_megabytes", json!(["64"]), "default"),
        ("database_url", json!(["mysql://…@db/links"]), "variable"),
        ("data", json!([]), "not set"),
        ("kafka_password", json!(["(hidden)"]), "variable"),
    ] {
        assert_eq!(settings[name], json!({ "values": value, "source": source }), "{name}");
    }
    assert_eq!(std::fs::read_dir(&home).unwrap().count(), 1);
}

#[test]
fn bash_completes_both_binaries_commands() {
    let home = tempfile::tempdir().unwrap();
    for name in ["hopline", "hopline-ingest"] {
        let script = home.path().join("completions.bash");
        std::fs::write(&script, stdout_of(hopline_command(name, home.path()).args(["completions", "bash"])))
            .unwrap();
        let complete = format!(
            r#"source "$0"; COMP_WORDS=({name} doc) COMP_CWORD=1
            $(complete -p {name} | sed 's/.*-F \([^ ]*\).*/\1/') {name} doc {name}; echo "${{COMPREPLY[@]}}""#
        );
        assert_eq!(
            stdout_of(std::process::Command::new("bash").args(["-c", &complete]).arg(script)),
            "doctor"
        );
    }
}
