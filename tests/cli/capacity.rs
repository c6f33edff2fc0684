//! The nodes, fairshare, licenses and reservations collectors, on made-up answers.

use std::fs;

use crate::support::{Cluster, Metrics, NOW, Run, only};

/// What follows each time that Slurm itself printed.
const MARK: &str = "|Abcdefg";
const MIB: f64 = 1_048_576.0;

fn listing(records: &[String]) -> String {
    let count = records.len();
    let records = records.join("\n\n");
    format!("last_update_time={NOW}{MARK}, records={count}\n{records}\n\n")
}

/// A node of 8 CPUs and 1000 MiB, with a quarter of each in use. `end` is its last lines.
fn node(name: &str, state: &str, end: &str) -> String {
    format!(
        "NodeName={name} Arch=x86_64 CoresPerSocket=4 \n   \
         CPUAlloc=2 CPUEfctv=8 CPUTot=8 CPULoad=0.00\n   \
         Gres=gpu:2(S:0-1)\n   GresUsed=gpu:(null):1(IDX:0)\n   \
         NodeAddr=10.9.8.7 NodeHostName={name}\n   OS=Linux 6.1 \n   \
         RealMemory=1000 AllocMem=250 FreeMem=N/A Sockets=2 Boards=1\n   \
         State={state} ThreadsPerCore=1 Owner=alice(7001) MCS_label=N/A\n   \
         Partitions=cpu,gpu \n   BootTime={NOW}{MARK} SlurmdStartTime=None\n   \
         LastBusyTime=Unknown\n   CfgTRES=cpu=8\n   AllocTRES=cpu=2\n   {end}"
    )
}

fn never_started(record: &str) -> String {
    record.replace(&format!("{NOW}{MARK}"), "None")
}

fn reason(text: &str, time: i64) -> String {
    format!("Reason={text} [alice@example.org@{time}{MARK}]")
}

fn reservation(name: &str, start: i64, flags: &str) -> String {
    let state = if start <= NOW { "ACTIVE" } else { "INACTIVE" };
    let end = start + 3600;
    format!(
        "ReservationName={name} StartTime={start}{MARK} EndTime={end}{MARK} Duration=01:00:00\n   \
         Nodes=rack[1-2] NodeCnt=2 CoreCnt=12 Features=(null) PartitionName=(null) Flags={flags}\n     \
         NodeName=rack1 CoreIDs=0-3\n   TRES=cpu=12\n   \
         Users=alice Groups=(null) Accounts=physics Licenses=(null) State={state} BurstBuffer=(null)"
    )
}

fn answering(call: &str, text: &str) -> Cluster {
    let cluster = Cluster::default();
    cluster.answer(call, text);
    cluster
}

fn nodes(records: &[String], flags: &[&str]) -> Metrics {
    let cluster = answering("nodes", &listing(records));
    cluster.once(&["nodes", "partitions"], flags).metrics()
}

fn count(metrics: &Metrics, selector: &str) -> usize {
    metrics.matching(selector).count()
}

/// The samples of some families, by the start of their names.
fn samples(metrics: &Metrics, starts: &[&str]) -> Vec<(String, f64)> {
    let mut samples = metrics.0.clone();
    samples.retain(|series, _| starts.iter().any(|start| series.starts_with(start)));
    assert!(!samples.is_empty(), "no {starts:?}");
    samples.into_iter().collect()
}

#[test]
fn a_node_counts_once_in_the_cluster_and_in_each_of_its_partitions() {
    let records = [
        node("a", "MIXED", ""),
        node("b", "MIXED+DRAIN", &reason("fan", 1000)),
        node("c", "MIXED", "").replace("   Partitions=cpu,gpu \n", ""),
        node("d", "FUTURE", ""),
    ];
    let metrics = nodes(&records, &[]);
    metrics.assert(&[
        ("slurm_cluster_nodes", 4.0),
        ("slurm_cluster_nodes state=down", 0.0),
        ("slurm_cluster_cpus state=allocated", 6.0),
        ("slurm_cluster_cpus state=idle", 12.0),
        ("slurm_cluster_cpus state=unavailable", 6.0),
        ("slurm_cluster_memory_bytes", 3000.0 * MIB),
        ("slurm_cluster_gpus state=idle model=untyped", 2.0),
        ("slurm_partition_nodes_by_state partition=cpu", 3.0),
        ("slurm_partition_cpus_by_state partition=gpu", 16.0),
        ("slurm_partition_cpus_by_state partition=closed", 0.0),
        ("slurm_node_unavailable_info node=b reason=fan", 1.0),
        ("slurm_node_unavailable_since_timestamp_seconds", 1000.0),
    ]);
    assert_eq!(metrics.get("slurm_node_state_info"), None);
    nodes(&records, &["--collector.nodes.per-node"]).assert(&[
        ("slurm_node_state_info node=b state=draining", 1.0),
        ("slurm_node_cpus_by_state node=a state=idle", 6.0),
        ("slurm_node_capacity_memory_bytes node=c", 1000.0 * MIB),
        ("slurm_node_gpus_by_state node=b state=unavailable", 1.0),
    ]);
}

#[test]
fn free_text_changes_no_count() {
    let totals = |first: String| {
        let metrics = nodes(&[first, node("b", "MIXED", "")], &[]);
        metrics.assert(&[("slurm_exporter_skipped_rows_total", 0.0)]);
        samples(&metrics, &["slurm_cluster_", "slurm_partition_"])
    };
    let plain = node("a", "MIXED", "");
    let expected = totals(plain.clone());
    let fields = "\"x\" State=DOWN\n   Gres=gpu:9\n   RealMemory=9 AllocMem=9\n   \
                  MemSpecLimit=9\n   State=DOWN\n   Partitions=x\nNodeName=x";
    let with_os = plain.replace("Linux", fields);
    assert_eq!(totals(with_os), expected);
    for text in [
        fields.to_owned(),
        "\n\nNodeName=x".to_owned(),
        format!("\n\n{}", node("x", "DOWN", "").replace(MARK, "")),
        format!("\n\n{}", never_started(&node("x", "DOWN", ""))),
        format!("\n\n{}", never_started(&node("b", "DOWN", ""))),
    ] {
        let as_reason = text.replace('\n', "\n          ");
        for (key, text) in [("Comment", &text), ("Extra", &text), ("Reason", &as_reason)] {
            let end = format!("{key}={text}");
            assert_eq!(totals(node("a", "MIXED", &end)), expected, "{end}");
        }
    }
}

#[test]
fn a_node_without_times_counts_after_a_comment_unless_it_cannot_be_told_from_a_copy() {
    let cloud = never_started(&node("cloud", "IDLE+POWERED_DOWN", ""));
    let records = [node("a", "MIXED", "Comment=new"), cloud.clone()];
    nodes(&records, &[]).assert(&[("slurm_cluster_nodes state=powered_down", 1.0)]);

    let comment = format!("Comment=\n\n{}", cloud.replace("=cloud", "=copy"));
    let cluster = answering("nodes", &listing(&[node("a", "MIXED", &comment), cloud]));
    let run = cluster.once(&["nodes"], &[]);
    let metrics = run.failed_with("3 records for 2 nodes: a node's Comment or Extra");
    assert_eq!(metrics.get("slurm_cluster_nodes"), None);
}

#[test]
fn an_unreadable_node_is_skipped_and_counted() {
    let broken = node("b", "MIXED", "").replace("CPUTot=8", "CPUTot=many");
    let records = [
        node("a", "MIXED", "Comment=x"),
        broken,
        node("c", "MIXED", ""),
    ];
    nodes(&records, &[]).assert(&[
        ("slurm_cluster_nodes", 2.0),
        ("slurm_exporter_skipped_rows_total collector=nodes", 1.0),
    ]);
}

#[test]
fn ten_thousand_failed_nodes_stay_under_5000_series_and_the_newest_are_listed() {
    let records: Vec<_> = (1..=10_000)
        .map(|n| {
            let record = node(&format!("c{n}"), "DOWN", &reason(&"é".repeat(150), n));
            record.replace("Gres=gpu:2", &format!("Gres=gpu:model{n}:2"))
        })
        .collect();
    let metrics = nodes(&records, &[]);
    let capped = format!("node=c10000 reason={}", "é".repeat(100));
    metrics.assert(&[
        ("slurm_cluster_nodes state=down", 10_000.0),
        ("slurm_cluster_gpus", 20_000.0),
        ("slurm_node_unavailable_info", 1000.0),
        (&format!("slurm_node_unavailable_info {capped}"), 1.0),
        ("slurm_exporter_unlisted_unavailable_nodes", 9000.0),
    ]);
    assert!(metrics.0.len() < 5000, "{}", metrics.0.len());
}

/// Fair Tree. `group` passes its two accounts up a level, and alice has two partitions in `ice`.
const TREE: &str = "\
|0.000000|1000||||root
1|0.250000|0|1.000000|inf|root| root
3|0.750000|1000||0.750000|| science
parent|0.750000|800||||  group
1|0.250000|800||0.312500||   ice
1|0.500000|100|0.500000|4.000000|alice|    ice
1|0.500000|700|0.250000|0.571429|alice|    ice
1|0.250000|0||inf||   ocean
2|0.500000|200||2.500000||  a|b
parent|0.500000|200|0.750000||bob|   a|b
";

#[test]
fn every_account_has_its_part_of_the_whole_cluster() {
    let cluster = answering("sshare", TREE);
    let metrics = cluster.once(&["config", "fairshare"], &[]).metrics();
    for (labels, shares, usage, level) in [
        ("account=science parent=root", 0.75, 1.0, Some(0.75)),
        ("account=group parent=science", 0.375, 0.8, None),
        ("account=ice parent=group", 0.1875, 0.8, Some(0.3125)),
        ("account=ocean parent=group", 0.1875, 0.0, None),
        ("account=a|b parent=science", 0.375, 0.2, Some(2.5)),
    ] {
        let found = ["shares_ratio", "usage_ratio", "level", "factor"]
            .map(|name| metrics.get(&format!("slurm_fairshare_account_{name} {labels}")));
        assert_eq!(found, [Some(shares), Some(usage), level, None], "{labels}");
    }
    metrics.assert(&[
        ("slurm_fairshare_user_factor user=alice", 0.25),
        ("slurm_fairshare_user_usage_ratio user=alice", 0.8),
    ]);
}

#[test]
fn hidden_names_leave_one_true_sum_of_fair_share() {
    let cluster = answering("sshare", TREE);
    cluster.configure("PrivateData = jobs");
    let metrics = cluster.once(&["config", "fairshare"], &[]).metrics();
    let pooled = r#"slurm_fairshare_user_usage_ratio{user="__other__",account="__other__"}"#;
    let found = samples(&metrics, &["slurm_fairshare"]);
    assert_eq!(found, [(pooled.to_owned(), 1.0)]);
}

#[test]
fn five_thousand_users_make_about_4000_series_that_still_add_up() {
    let mut tree = format!("|0.0|{}||||root\n", 5000 * 5001 / 2);
    for n in 1..=5000 {
        tree += &format!("1|0.1|{n}||1.5|| a{n}\n1|1.0|{n}|0.5|1.0|u{n}|  a{n}\n");
    }
    let cluster = answering("sshare", &tree);
    let metrics = cluster.once(&["config", "fairshare"], &[]).metrics();
    let series = samples(&metrics, &["slurm_fairshare"]).len();
    assert!((3900..4010).contains(&series), "{series}");
    assert_eq!(count(&metrics, "slurm_fairshare_user_factor"), 500);
    metrics.assert(&[("slurm_fairshare_account_level account=a5000", 1.5)]);
    for name in ["user_usage", "account_usage", "account_shares"] {
        let sum = metrics.get(&format!("slurm_fairshare_{name}_ratio"));
        assert!((sum.unwrap() - 1.0).abs() < 1e-9, "{name} {sum:?}");
    }
}

const LICENSES: &str = "\
LicenseName=big solver Total=10 Used=3 Free=7 Reserved=2 Remote=no
LicenseName=cad@keyhost Total=5 Used=0 Free=4 Reserved=0 Remote=yes LastConsumed=1 LastDeficit=0
";

#[test]
fn licences_keep_their_whole_names_and_their_sum_beyond_the_cap() {
    let many = (0..600).map(|n| format!("LicenseName=x{n} Total=1 Used=0 Reserved=0\n"));
    let cluster = answering("licenses", &(many.collect::<String>() + LICENSES));
    let metrics = cluster.once(&["licenses"], &[]).metrics();
    let solver = ["", "used_", "reserved_"]
        .map(|kind| metrics.0[&format!("slurm_license_{kind}tokens{{license=\"big solver\"}}")]);
    assert_eq!(solver, [10.0, 3.0, 2.0]);
    metrics.assert(&[
        ("slurm_license_tokens", 615.0),
        ("slurm_license_free_tokens", 11.0),
    ]);
    assert_eq!(count(&metrics, "slurm_license_tokens"), 501);
}

fn reservations() -> Vec<String> {
    let forged = reservation("forged", NOW, "MAINT").replace(MARK, "");
    vec![
        reservation("alice_1", NOW - 60, "SPEC_NODES") + "\n   Comment=alice\n\n" + &forged,
        reservation("physics_2", NOW - 30, "MAINT,SPEC_NODES"),
        reservation("physics_3", NOW - 20, "MAINT"),
        reservation("later", NOW + 60, "MAINT"),
    ]
}

#[test]
fn only_a_maintenance_that_has_started_is_active() {
    let cluster = answering("reservations", &listing(&reservations()));
    let metrics = cluster.once(&["reservations"], &[]).metrics();
    for (name, value) in [
        ("active", 3),
        ("active_maintenance", 2),
        ("active_maintenance reservation=later", 0),
        ("start_timestamp_seconds reservation=later", NOW + 60),
        ("end_timestamp_seconds reservation=later", NOW + 3660),
        ("size_nodes", 8),
        ("size_cores reservation=alice_1", 12),
    ] {
        metrics.assert(&[(&format!("slurm_reservation_{name}"), value as f64)]);
    }
}

#[test]
fn private_reservations_show_maintenance_and_no_name() {
    for (controller, database) in [("jobs", "none"), ("reservations", "none"), ("none", "jobs")] {
        let cluster = answering("reservations", &listing(&reservations()));
        cluster
            .configure(&format!("PrivateData = {controller}"))
            .configure_database(&format!("PrivateData = {database}"))
            .answer("rights", "Operator||\n");
        let run = |flags| cluster.once(&["config", "reservations"], flags).metrics();
        let expected = ["active_maintenance", "active"].map(|name| {
            (
                format!("slurm_reservation_{name}{{reservation=\"__other__\"}}"),
                1.0,
            )
        });
        assert_eq!(samples(&run(&[]), &["slurm_reservation"]), expected);
        run(&["--users.publish"]).assert(&[("slurm_reservation_active reservation=alice_1", 1.0)]);
    }
}

#[test]
fn maintenance_is_never_lost_to_the_cap() {
    let mut records: Vec<_> = (0..300)
        .map(|n| reservation(&format!("r{n}"), NOW - 100, ""))
        .collect();
    records.push(reservation("repair", NOW, "MAINT"));
    let cluster = answering("reservations", &listing(&records));
    let metrics = cluster.once(&["reservations"], &[]).metrics();
    assert_eq!(count(&metrics, "slurm_reservation_active"), 201);
    metrics.assert(&[(
        "slurm_reservation_active_maintenance reservation=repair",
        1.0,
    )]);
}

#[test]
fn a_sentence_for_nothing_is_a_success_without_series() {
    let cluster = answering("licenses", "No licenses configured in Slurm.\n");
    let heading = format!("last_update_time={NOW}, records=0");
    cluster
        .answer(
            "reservations",
            format!("{heading}\nNo reservations in the system\n"),
        )
        .answer("nodes", format!("{heading}\nNo nodes in the system\n"))
        .answer(
            "sshare",
            "||0||0.000000||root\n1||0|0.000000|0.000000|root| root\n",
        );
    let collectors = ["config", "nodes", "fairshare", "licenses", "reservations"];
    cluster.once(&collectors, &[]).metrics().assert(&[
        ("slurm_exporter_series collector=fairshare", 0.0),
        ("slurm_exporter_series collector=licenses", 0.0),
        ("slurm_exporter_series collector=reservations", 0.0),
        ("slurm_exporter_skipped_rows_total", 0.0),
        ("slurm_cluster_nodes", 0.0),
    ]);
}

#[test]
fn a_recording_gives_the_same_numbers_from_one_call_each_and_holds_no_name() {
    let forged = node("forged", "DOWN", "").replace(MARK, "");
    let end = format!(
        "{}\n          and bob\n   Comment=bob\n\n{forged}",
        reason("alice", 9)
    );
    let records = [node("rack1", "DOWN", &end), node("rack2", "MIXED", "")];
    let cluster = answering("nodes", &listing(&records));
    cluster
        .answer("sshare", TREE)
        .answer("licenses", LICENSES)
        .answer("reservations", listing(&reservations()));
    let collectors = ["config", "nodes", "fairshare", "licenses", "reservations"];
    let folder = cluster.path().join("recorded");
    let recorded = Run::of(cluster.live("record").arg(&folder).args(only(&collectors)));
    assert_eq!(recorded.code, 0, "{recorded:?}");
    for name in ["nodes ", "sshare ", "licenses ", "reservations "] {
        let calls = cluster.calls().into_iter();
        assert_eq!(calls.filter(|call| call.starts_with(name)).count(), 1);
    }

    let mut replay = crate::support::exporter();
    replay.args(["once", "--replay"]).arg(&folder);
    let replayed = Run::of(replay.args(only(&collectors))).metrics();
    let original = cluster.once(&collectors, &[]).metrics();
    for family in [
        "cluster",
        "partition",
        "node",
        "fairshare",
        "license",
        "reservation",
    ] {
        let values = |metrics| {
            let samples = samples(metrics, &[&format!("slurm_{family}_")]);
            let mut values: Vec<_> = samples.into_iter().map(|(_, value)| value).collect();
            values.sort_by(f64::total_cmp);
            values
        };
        assert_eq!(values(&replayed), values(&original), "{family}");
    }
    for file in fs::read_dir(folder).unwrap() {
        let text = fs::read_to_string(file.unwrap().path()).unwrap();
        for name in [
            "alice", "bob", "physics", "science", "rack", "keyhost", "10.9.8.7",
        ] {
            assert!(!text.contains(name), "{name} in {text}");
        }
    }
}
