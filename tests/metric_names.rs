//! The alert rules and dashboards name only metrics that exist, and every alert is complete.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::Path;

use regex::Regex;
use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;

#[derive(Deserialize)]
struct RuleFile {
    groups: Vec<Group>,
}

#[derive(Deserialize)]
struct Group {
    rules: Vec<Rule>,
}

#[derive(Deserialize)]
struct Rule {
    alert: Option<String>,
    record: Option<String>,
    expr: String,
    #[serde(default)]
    labels: BTreeMap<String, String>,
    #[serde(default)]
    annotations: BTreeMap<String, String>,
}

#[derive(Deserialize)]
struct CaseFile {
    tests: Vec<Case>,
}

#[derive(Deserialize)]
struct Case {
    alert_rule_test: Vec<Expectation>,
}

#[derive(Deserialize)]
struct Expectation {
    alertname: String,
    exp_alerts: Vec<IgnoredAny>,
}

fn read(path: impl AsRef<Path>) -> String {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(path);
    fs::read_to_string(&path).unwrap_or_else(|error| panic!("{}: {error}", path.display()))
}

/// The texts of a folder's files whose names end with `suffix`. There must be some.
fn texts(folder: &str, suffix: &str) -> Vec<String> {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap();
    let texts: Vec<_> = entries
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.to_string_lossy().ends_with(suffix))
        .map(read)
        .collect();
    assert!(!texts.is_empty(), "no {folder}/*{suffix}");
    texts
}

fn yaml<T: DeserializeOwned>(folder: &str, suffix: &str) -> impl Iterator<Item = T> {
    let texts = texts(folder, suffix).into_iter();
    texts.map(|text| {
        // The cases refer to a few anchors many times.
        let budget = serde_saphyr::budget! { enforce_alias_anchor_ratio: false };
        serde_saphyr::from_str_with_options(&text, serde_saphyr::options! { budget: budget })
            .unwrap()
    })
}

fn rules() -> Vec<Rule> {
    yaml::<RuleFile>("alerts", ".rules.yml")
        .flat_map(|file| file.groups)
        .flat_map(|group| group.rules)
        .collect()
}

fn alerts() -> impl Iterator<Item = (String, Rule)> {
    let rules = rules().into_iter();
    rules.filter_map(|rule| Some((rule.alert.clone()?, rule)))
}

/// The first column of the metrics reference, and the series of its histograms.
fn documented() -> BTreeSet<String> {
    let row = Regex::new(r"(?m)^\| `(\w+)`(.*)").unwrap();
    let mut names = BTreeSet::new();
    for row in row.captures_iter(&read("docs/metrics.md")) {
        let is_histogram = row[2].to_lowercase().contains("| histogram |");
        let suffixes: &[&str] = if is_histogram {
            &["_bucket", "_sum", "_count"]
        } else {
            &[""]
        };
        names.extend(suffixes.iter().map(|suffix| format!("{}{suffix}", &row[1])));
    }
    names
}

/// The metrics in `queries` that are not `known`. `slurm_cluster` is a label.
fn unknown<'a>(queries: &[&'a str], known: &BTreeSet<String>) -> BTreeSet<&'a str> {
    let name = Regex::new(r"\b(slurm|process)[_:][\w:]+").unwrap();
    let names = queries.iter().flat_map(|query| name.find_iter(query));
    names
        .map(|name| name.as_str())
        .filter(|&name| name != "slurm_cluster" && !known.contains(name))
        .collect()
}

#[test]
fn a_misspelt_metric_is_found() {
    let query = "sum by (slurm_cluster) (slurm_pending_jobs / slurm_pending_job) or slurm:gone";
    let expected = BTreeSet::from(["slurm:gone", "slurm_pending_job"]);
    assert_eq!(unknown(&[query], &documented()), expected);
}

#[test]
fn rules_name_only_published_or_recorded_metrics() {
    let rules = rules();
    let mut known = documented();
    known.extend(rules.iter().filter_map(|rule| rule.record.clone()));
    let queries: Vec<_> = rules.iter().map(|rule| rule.expr.as_str()).collect();
    assert_eq!(unknown(&queries, &known), BTreeSet::new());
}

#[test]
fn dashboards_name_only_published_metrics() {
    fn list(value: &Value) -> impl Iterator<Item = &Value> {
        value.as_array().into_iter().flatten()
    }
    for text in texts("dashboards", ".json") {
        let board: Value = serde_json::from_str(&text).unwrap();
        let targets = list(&board["panels"]).flat_map(|panel| list(&panel["targets"]));
        let variables = list(&board["templating"]["list"]);
        let queries: Vec<_> = (targets.map(|target| &target["expr"]))
            .chain(variables.map(|variable| &variable["query"]))
            .map(|query| query.as_str().unwrap())
            .collect();
        assert!(queries.len() > 20, "{} lost its queries", board["title"]);
        assert_eq!(unknown(&queries, &documented()), BTreeSet::new());
    }
}

#[test]
fn every_alert_has_a_severity_a_description_and_a_runbook() {
    let (manual, runbooks) = (read("docs/alerts.md"), read("docs/runbooks.md"));
    for (name, rule) in alerts() {
        let severity = &rule.labels["severity"];
        assert!(["critical", "warning", "info"].contains(&severity.as_str()));
        for key in ["summary", "description"] {
            let text = rule.annotations.get(key);
            assert!(text.is_some_and(|text| !text.is_empty()), "{name}: {key}");
        }
        let is_raw = rule.annotations["description"].contains("$value }}");
        assert!(!is_raw, "{name} does not humanise its value");

        let anchor = format!("runbooks.md#{}", name.to_lowercase());
        assert_eq!(rule.annotations["runbook"], format!("docs/{anchor}"));
        let heading = format!("{name}\n");
        let section = runbooks.split("\n## ").find(|s| s.starts_with(&heading));
        let has_commands = section.is_some_and(|section| section.contains("```sh"));
        assert!(has_commands, "{name} needs a runbook with commands");
        let row = format!("| [{name}]({anchor}) | {severity} |");
        assert!(manual.contains(&row), "docs/alerts.md lacks {row}");
    }
}

#[test]
fn every_alert_has_a_case_that_fires_and_one_that_never_does() {
    let cases: Vec<_> = yaml::<CaseFile>("alerts/tests", ".test.yml")
        .flat_map(|file| file.tests)
        .collect();
    for (name, _) in alerts() {
        let fires = |case: &Case| {
            let about_it = case.alert_rule_test.iter().filter(|e| e.alertname == name);
            about_it.map(|e| !e.exp_alerts.is_empty()).max()
        };
        let outcomes: BTreeSet<_> = cases.iter().filter_map(fires).collect();
        assert_eq!(outcomes, BTreeSet::from([false, true]), "{name}");
    }
}
