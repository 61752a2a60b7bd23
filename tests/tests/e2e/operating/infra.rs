//! Holds the files under `infra/` to the code.

use hopline_clicks::logpush::FIELDS;
use hopline_tests::repository;

pub fn read(path: &str) -> String {
    std::fs::read_to_string(repository().join(path)).unwrap()
}

#[test]
fn the_logpush_job_writes_the_fields_that_are_read() {
    let job = read("infra/tofu/cloudflare/logpush.tf");
    let list = job.split_once("field_names = [").unwrap().1.split_once(']').unwrap().0;
    assert_eq!(Vec::from_iter(list.split('"').skip(1).step_by(2)), FIELDS);
}

#[test]
fn each_alert_has_a_runbook_entry_and_tests_that_it_fires_and_stays_quiet() {
    let (rules, runbook) = (read("infra/monitoring/rules.yml"), read("docs/runbook.md"));
    let tests = read("infra/monitoring/rules.test.yml") + &read("infra/monitoring/objectives.test.yml");
    let alerts: Vec<_> = rules.split("- alert: ").skip(1).collect();
    assert!(alerts.len() > 10);
    for alert in alerts {
        let name = alert.lines().next().unwrap();
        assert!(alert.contains(&format!("runbook_url: docs/runbook.md#{}\n", name.to_lowercase())), "{name}");
        assert!(runbook.contains(&format!("\n## {name}\n")), "{name}");
        let cases =
            tests.split("alertname: ").filter(|case| case.split([',', '\n', ' ']).next() == Some(name));
        let (firing, quiet): (Vec<_>, Vec<_>) = cases.partition(|case| case.contains("exp_labels"));
        assert!(!firing.is_empty() && !quiet.is_empty(), "{name}");
    }
}
