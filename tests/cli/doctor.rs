//! `doctor`, and the `manual` that packages are made with.

use std::fs;
use std::net::TcpListener;
use std::process::Command;

use crate::support::{Cluster, NOW, Run, Server, exporter, only};

const GATHERING: &str = "JobAcctGatherType = jobacct_gather/cgroup";

fn healthy() -> Cluster {
    let cluster = Cluster::default();
    cluster.configure(GATHERING);
    cluster.answer("version", "slurm 24.11.5\n");
    controller_says(&cluster, NOW, "");
    cluster
}

fn controller_says(cluster: &Cluster, time: i64, line: &str) {
    let head = format!("sdiag output at Fri Jan 15 08:00:00 2027 ({time})");
    cluster.answer("sdiag", format!("{head}\nServer thread count: 3\n{line}\n"));
}

/// The fake clients' controller, with this host's clock.
fn healthy_and_live() -> Cluster {
    let cluster = healthy();
    let sdiag = r#"echo "sdiag output at now ($(date +%s))"; echo "Server thread count: 3""#;
    cluster.script("sdiag", sdiag);
    cluster
}

/// Runs a `doctor` command on the collectors that the made-up cluster has answers for.
fn doctor(mut command: Command, flags: &[&str]) -> Run {
    let collectors = ["config", "scheduler", "queue", "partitions", "accounting"];
    command.env("SLURM_EXPORTER_WEB_LISTEN_ADDRESS", "127.0.0.1:0");
    Run::of(command.args(only(&collectors)).args(flags))
}

/// Asserts that a check has this verdict, and that it or its advice holds each phrase.
#[track_caller]
fn assert_finding(run: &Run, verdict: &str, check: &str, phrases: &[&str]) {
    let findings = run.stdout.replace("\n ", " ");
    let start = format!("{verdict:<4}  {check} ");
    let matches =
        |line: &str| line.starts_with(&start) && phrases.iter().all(|phrase| line.contains(phrase));
    assert!(
        findings.lines().any(matches),
        "{}{}",
        run.stdout,
        run.stderr
    );
    let has_problem = findings.lines().any(|line| line.starts_with("FAIL"));
    assert_eq!(run.code, i32::from(has_problem), "{}", run.stdout);
}

#[test]
fn a_healthy_cluster_has_no_problem_and_no_warning() {
    let run = doctor(healthy().replayed("doctor"), &[]);
    assert_finding(&run, "ok", "authentication", &["watcher"]);
    assert_finding(&run, "ok", "collectors", &["queue, partitions, accounting"]);
    assert!(run.stdout.ends_with("Found no problems and no warnings.\n"));
}

#[test]
fn the_rpcs_an_hour_follow_the_flags_and_variables() {
    let mut demo = exporter();
    demo.args(["doctor", "--demo", "--web.listen-address=127.0.0.1:0"]);
    // config 2, sdiag 60, squeue and nodes 60 each, and four collectors with 12 each.
    assert_finding(
        &Run::of(&mut demo),
        "ok",
        "load",
        &[" 230 RPCs", " 600 more"],
    );
    demo.env("SLURM_EXPORTER_COLLECTOR_QUEUE_INTERVAL", "30s");
    demo.args(["--no-collector.nodes", "--collector.queue.max-lookups=1"]);
    assert_finding(
        &Run::of(&mut demo),
        "ok",
        "load",
        &[" 350 RPCs", " 120 more"],
    );
}

#[test]
fn each_setting_that_empties_a_graph_is_a_warning_with_its_remedy() {
    let usage = "job accounting";
    for (setting, check, remedy) in [
        ("JobAcctGatherType = (null)", usage, "Set JobAcctGatherType"),
        ("JobAcctGatherType = jobacct_gather/none", usage, "restart"),
        ("AccountingStorageEnforce = qos,nosteps", usage, "nosteps"),
        ("AccountingStorageEnforce = nojobs,nosteps", usage, "nojobs"),
        ("JobAcctGatherFrequency = energy=5,task=0", usage, "task=30"),
        ("GresTypes = mps,gpu", "GPUs", "Add gres/gpu"),
        (
            "GresTypes = gpu\nAccountingStorageTRES = cpu,gres/gpumem",
            "GPUs",
            "Add gres/gpu",
        ),
        ("AccountingStorageType = (null)", "slurmdbd", "stay empty"),
    ] {
        let cluster = healthy();
        cluster.configure(&format!("{GATHERING}\n{setting}"));
        let run = doctor(cluster.replayed("doctor"), &[]);
        assert_finding(&run, "warn", check, &[remedy]);
        assert_eq!(run.code, 0, "{}", run.stdout);
    }
}

#[test]
fn clock_skew_is_judged_by_its_size_either_way() {
    for (offset, verdict, phrase) in [
        (4, "ok", "within"),
        (-5, "warn", "5 s ahead of"),
        (59, "warn", "59 s behind"),
        (-60, "FAIL", "NTP"),
    ] {
        let cluster = healthy();
        controller_says(&cluster, NOW + offset, "");
        let run = doctor(cluster.replayed("doctor"), &[]);
        assert_finding(&run, verdict, "clock", &[phrase]);
    }
}

#[test]
fn a_backlog_for_slurmdbd_is_a_warning() {
    let cluster = healthy();
    controller_says(&cluster, NOW, "DBD Agent queue size: 8000");
    let run = doctor(cluster.replayed("doctor"), &[]);
    assert_finding(&run, "warn", "slurmdbd", &["8000 records"]);
}

#[test]
fn private_data_needs_an_operator_and_pools_names() {
    let cluster = healthy();
    cluster.configure("PrivateData = jobs,partitions");
    let run = doctor(cluster.replayed("doctor"), &[]);
    let remedy = "sacctmgr add user watcher";
    assert_finding(&run, "FAIL", "rights", &[remedy, "fail: queue, partitions"]);

    cluster.answer("rights", "Operator||\n");
    let run = doctor(cluster.replayed("doctor"), &[]);
    assert_finding(&run, "ok", "rights", &["operator"]);
    assert_finding(&run, "warn", "privacy", &["__other__", "--users.publish"]);
    let run = doctor(cluster.replayed("doctor"), &["--users.publish"]);
    assert_finding(&run, "ok", "privacy", &["named"]);
}

#[test]
fn a_release_that_hides_slurmdbds_setting_is_said_to() {
    let cluster = healthy();
    cluster.configure_database("SLURM_VERSION = 26.05.5");
    cluster.answer("rights", "Operator||\n");
    let run = doctor(cluster.replayed("doctor"), &[]);
    assert_finding(
        &run,
        "warn",
        "privacy",
        &["does not tell slurmdbd's PrivateData"],
    );
}

#[test]
fn missing_broken_and_unknown_clients_are_named() {
    let cluster = healthy_and_live();
    let run = || doctor(cluster.live("doctor"), &[]);
    assert_finding(&run(), "ok", "clients", &["Slurm 24.11.5"]);
    cluster.answer("version", "slurm 21.08.8\n");
    assert_finding(&run(), "warn", "clients", &["21.08.8", "22.05 to"]);
    fs::remove_file(cluster.path().join("sacct")).unwrap();
    assert_finding(
        &run(),
        "FAIL",
        "clients",
        &["no sacct in", "--slurm.bin-dir"],
    );
    cluster.script("version", "echo 'cannot load libslurm.so' >&2; exit 127");
    assert_finding(
        &run(),
        "FAIL",
        "clients",
        &["libslurm.so", "LD_LIBRARY_PATH"],
    );

    let empty = tempfile::tempdir().unwrap();
    let mut command = exporter();
    command.arg("doctor").env("PATH", empty.path());
    command.env("STATE_DIRECTORY", empty.path());
    assert_finding(&doctor(command, &[]), "FAIL", "clients", &["not installed"]);
}

#[test]
fn a_missing_slurm_conf_is_found_without_asking_a_client() {
    let cluster = healthy_and_live();
    let mut command = cluster.live("doctor");
    command.env("SLURM_CONF", cluster.path().join("absent.conf"));
    assert_finding(
        &doctor(command, &[]),
        "FAIL",
        "configuration",
        &["absent.conf"],
    );
    assert_eq!(cluster.calls(), [""; 0]);
}

#[test]
fn daemons_that_are_down_are_waited_for_together_and_once() {
    let cluster = healthy_and_live();
    // Each call fails in this way only once all three are under way.
    let meet = r#"touch "$dir/$name.here"
        until [ "$(ls "$dir"/*.here | wc -l)" = 3 ]; do sleep 0.05; done
        printf 'error: nobody\033[2J home' >&2; exit 1"#;
    for call in ["config", "sdiag", "dbd-config"] {
        cluster.script(call, meet);
    }
    let run = doctor(cluster.live("doctor"), &[]);
    assert_finding(&run, "FAIL", "controller", &["nobody", "scontrol ping"]);
    assert_finding(
        &run,
        "FAIL",
        "slurmdbd",
        &["nobody", "AccountingStorageHost"],
    );
    assert_finding(&run, "skip", "collectors", &[]);
    assert!(!run.stdout.contains('\x1b'));
    assert_eq!(cluster.calls().len(), 4, "{:?}", cluster.calls());
}

#[test]
fn a_collector_that_fails_is_named_and_one_that_hangs_ends_the_trial() {
    let cluster = healthy_and_live();
    cluster.script("squeue", "echo 'squeue: error: odd' >&2");
    let run = doctor(cluster.live("doctor"), &[]);
    assert_finding(&run, "FAIL", "collectors", &["odd", "--no-collector.queue"]);
    assert_finding(&run, "ok", "collectors", &["partitions"]);

    cluster.script("squeue", "echo 'error: Socket timed out' >&2; exit 1");
    let run = doctor(cluster.live("doctor"), &[]);
    assert_finding(&run, "FAIL", "collectors", &["--slurm.timeout"]);
    assert!(cluster.calls().last().unwrap().starts_with("squeue"));
}

#[test]
fn the_state_folder_is_judged_and_left_as_it_was() {
    let cluster = healthy_and_live();
    let run = || doctor(cluster.live("doctor"), &[]);
    assert_finding(&run(), "ok", "state folder", &["will be created"]);
    assert!(!cluster.state_dir().exists());

    fs::create_dir(cluster.state_dir()).unwrap();
    assert_finding(&run(), "ok", "state folder", &["can be written"]);
    fs::remove_dir(cluster.state_dir()).unwrap();

    fs::write(cluster.state_dir(), "").unwrap();
    assert_finding(
        &run(),
        "FAIL",
        "state folder",
        &["not a folder", "--state.dir"],
    );
}

#[test]
fn the_running_service_may_hold_the_folder_and_port_but_a_stranger_may_not() {
    let cluster = healthy_and_live();
    let on = |address: &str| doctor(cluster.live("doctor"), &["--web.listen-address", address]);
    let stranger = TcpListener::bind("127.0.0.1:0").unwrap();
    let run = on(&stranger.local_addr().unwrap().to_string());
    assert_finding(&run, "FAIL", "web", &["in use", "another port"]);
    // Without a state folder, nothing tells a stranger from the service.
    let flag = format!("--web.listen-address={}", stranger.local_addr().unwrap());
    assert_finding(
        &doctor(cluster.replayed("doctor"), &[&flag]),
        "warn",
        "web",
        &["in use"],
    );

    let server = Server::ready(cluster.live("serve").args(only(&["queue"])));
    let run = on(&server.address);
    assert_finding(&run, "ok", "state folder", &["running exporter"]);
    assert_finding(&run, "ok", "web", &[&server.address]);
    assert_eq!(run.code, 0, "{}", run.stdout);
}

#[test]
fn listening_beyond_loopback_without_a_password_is_a_warning() {
    let cluster = healthy();
    let everywhere = "--web.listen-address=:0";
    let run = doctor(cluster.replayed("doctor"), &[everywhere]);
    assert_finding(&run, "warn", "web", &["every interface, port 0", "Anyone"]);

    let file = cluster.path().join("web.yml");
    let hash = bcrypt::hash("secret", 4).unwrap();
    fs::write(&file, format!("basic_auth_users:\n  ada: {hash}\n")).unwrap();
    let flags = [everywhere, "--web.config.file", file.to_str().unwrap()];
    let run = doctor(cluster.replayed("doctor"), &flags);
    assert_finding(&run, "ok", "web", &["a password for 1 user"]);
}

#[test]
fn a_bad_value_from_a_variable_names_the_variable() {
    for (variable, value) in [
        ("SLURM_EXPORTER_WEB_CONFIG_FILE", ""),
        ("SLURM_EXPORTER_USERS_MAX", "many"),
        ("SLURM_EXPORTER_DEMO", "perhaps"),
    ] {
        Run::of(exporter().arg("doctor").env(variable, value)).failed_with(variable);
    }
    let mut typed = exporter();
    typed.env("SLURM_EXPORTER_USERS_MAX", "5");
    let run = Run::of(typed.args(["doctor", "--users.max=many"]));
    assert!(run.code == 2 && !run.stderr.contains("SLURM_EXPORTER"));
}

#[test]
fn a_bad_web_configuration_is_a_problem() {
    let cluster = healthy();
    let file = cluster.path().join("web.yml");
    fs::write(&file, "tls_servre_config: {}\n").unwrap();
    let flags = ["--web.config.file", file.to_str().unwrap()];
    let run = doctor(cluster.replayed("doctor"), &flags);
    assert_finding(&run, "FAIL", "web", &["tls_servre_config"]);
}

#[test]
fn the_manual_covers_each_public_command_with_its_flags_and_variables() {
    let dir = tempfile::tempdir().unwrap();
    assert_eq!(Run::of(exporter().arg("manual").arg(dir.path())).code, 0);
    let read = |name: &str| fs::read_to_string(dir.path().join(name));
    let page = read("man1/slurm-exporter-doctor.1").unwrap();
    assert!(page.contains(r"\-\-state.dir") && page.contains("SLURM_EXPORTER_STATE_DIR"));
    assert!(page.contains(r"sudo slurm\-exporter\-doctor [NAME]"));
    assert!(read("man1/slurm-exporter.1").unwrap().contains("history"));
    assert!(read("man1/slurm-exporter-manual.1").is_err());
    for name in [
        "slurm-exporter.bash",
        "slurm-exporter.fish",
        "_slurm-exporter",
    ] {
        let script = read(&format!("completions/{name}")).unwrap();
        assert!(script.contains("web.listen-address"), "{name}");
    }
}
