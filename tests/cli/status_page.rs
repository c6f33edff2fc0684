//! The page at `/`. `tests/live/test_web.py` looks at it in a browser.

use std::time::Duration;

use jiff::{SignedDuration, Timestamp};
use regex::Regex;
use slurm_exporter::analysis::waiting::Class;
use slurm_exporter::cache::{Health, Status};
use slurm_exporter::collectors::CollectorId;
use slurm_exporter::web::status_page::render;

use crate::queue::{READY, Row, table};
use crate::support::{Cluster, NOW, Server, only};

fn page_of(command: &mut std::process::Command) -> String {
    let server = Server::ready(command.args(only(&["config", "queue"])));
    server.request("GET /", "").text().to_owned()
}

fn replayed(cluster: &Cluster, rows: &[Row]) -> String {
    cluster.answer("squeue", table(NOW, rows, 0));
    page_of(&mut cluster.replayed("serve"))
}

#[track_caller]
fn assert_reads(page: &str, phrases: &[&str]) {
    let body = page.split_once("<body>").unwrap().1;
    let text = Regex::new(r"(\s|<[^>]*>)+").unwrap().replace_all(body, " ");
    for phrase in phrases {
        assert!(text.contains(phrase), "{phrase} is not in {text}");
    }
}

#[test]
fn it_shows_the_queue_by_the_controllers_clock_and_names_nobody() {
    let rows = [
        READY,
        Row {
            id: "2",
            partition: "gpu",
            eligible: NOW - 7500,
            reason: "Resources",
            ..READY
        },
        Row {
            id: "3_[1-1998]",
            priority: 0,
            reason: "JobHeldUser",
            ..READY
        },
    ];
    let page = replayed(&Cluster::default(), &rows);
    assert_reads(
        &page,
        &[
            "test Slurm 24.11.5 All collectors healthy",
            "This is a recording",
            "Ready jobs 2 ",
            "Pending jobs 2,000 2 of them eligible",
            "Oldest ready wait 2 h 5 min in gpu",
            "Top reasons Held by their owner JobHeldUser 1,998 Behind jobs",
            "gpu 1 ready 2 h 5 min cpu 1 ready 1 min ",
            "queue squeue Healthy",
        ],
    );
    assert!(page.contains(r#"<rect class="held" x="0.99%" width="99.01%""#));
    assert!(!page.contains(READY.user) && !page.contains(READY.account));
}

#[test]
fn an_empty_queue_says_so() {
    let page = replayed(&Cluster::default(), &[]);
    assert_reads(&page, &["No job is pending.", "No job is ready."]);
    assert!(!page.contains("NaN"));
}

#[test]
fn partitions_beyond_the_first_few_are_folded() {
    let names: Vec<_> = (1..=9)
        .map(|number| (format!("p{number}"), NOW - number))
        .collect();
    let rows = (names.iter()).map(|(partition, eligible)| Row {
        partition,
        eligible: *eligible,
        ..READY
    });
    let page = replayed(&Cluster::default(), &rows.collect::<Vec<_>>());
    assert_reads(&page, &["p4 1 ready 4 s The next 3 of 9 p3 1 ready 3 s"]);
}

#[test]
fn slurms_text_stays_text() {
    let markup = "<i>&'\"";
    let cluster = Cluster::default();
    cluster.configure(&format!(
        "ClusterName = {markup}\nSLURM_VERSION = 24.11.5{markup}"
    ));
    let page = replayed(
        &cluster,
        &[Row {
            partition: markup,
            ..READY
        }],
    );
    assert_eq!(page.matches("&lt;i&gt;&amp;&#39;&quot;").count(), 5);
    assert!(!page.contains("<i>"));

    cluster.script("squeue", "echo 'error: <i> is down' >&2; exit 1");
    let page = page_of(&mut cluster.live("serve"));
    assert_reads(
        &page,
        &[
            "1 collector failing",
            "The queue cannot be read.",
            "queue squeue Failing never",
            "error: &lt;i&gt; is down",
        ],
    );
    assert!(!page.contains("recording") && !page.contains("Ready jobs"));
}

#[test]
fn an_unreadable_row_is_not_quoted() {
    let cluster = Cluster::default();
    cluster.answer("squeue", table(NOW, &[], 1) + "1|\"PENDING|7001|annabel|\n");
    let page = page_of(&mut cluster.replayed("serve"));
    assert_reads(
        &page,
        &["could be read", "Unreadable rows skipped so far: 1."],
    );
    assert!(!page.contains("annabel"));
}

#[test]
fn old_and_expired_numbers_are_called_so() {
    let now = Timestamp::from_second(NOW).unwrap();
    let page = |is_expired| {
        let queue = Health {
            id: CollectorId::Queue,
            interval: Duration::from_secs(120),
            polls: 2,
            failures: 1,
            error: Some("down".into()),
            last_success: Some(now - SignedDuration::from_mins(5)),
            duration: Duration::ZERO,
            commands: 2,
            skipped_rows: 0,
            series: 0,
            is_expired,
            is_state_saved: Some(false),
        };
        render(
            &Status {
                collectors: vec![queue],
                ..Status::default()
            },
            now,
        )
    };
    assert_reads(
        &page(false),
        &[
            "not current",
            "from 5 min ago",
            "Failing 5 min ago",
            "cannot be saved",
        ],
    );
    assert_reads(
        &page(true),
        &["have expired", "last read 5 min ago", "Expired 5 min ago"],
    );
}

#[test]
fn each_class_has_the_dashboards_colour() {
    let page = render(&Status::default(), Timestamp::UNIX_EPOCH);
    let dashboard = include_str!("../../dashboards/slurm-queue.json");
    for name in Class::ALL.map(Class::name) {
        let pattern = format!(r#"(?s)"options": "{name}".*?"fixedColor": "(#\w+)""#);
        let colour = Regex::new(&pattern).unwrap().captures(dashboard).unwrap()[1].to_lowercase();
        assert!(
            page.contains(&format!(".{name} {{ --class: {colour}; }}")),
            "{name}"
        );
    }
}
