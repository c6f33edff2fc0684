//! Advice is given where the evidence supports it, and nowhere else.

use super::{JOB, Job, RUNNING, Step, cluster, json, report};

const TASKS: [&str; 6] = ["1_1", "1_2", "1_3", "1_4", "1_5", "1_6"];
const USUAL: &str = "fewer_cpus --mem=800M --time=00:30:00";

/// Each tip's option or kind, for six tasks like `task` and some other jobs.
fn tips(task: Job, others: &[Job], flags: &[&str]) -> String {
    let tasks = TASKS.map(|id| Job { id, ..task });
    let report = json(&cluster(&[&tasks, others].concat()), flags);
    let advice = report["advice"].as_array().unwrap().iter();
    let tips = advice.flat_map(|advice| advice["tips"].as_array().unwrap());
    let tips = tips.map(|tip| tip["option"].as_str().or(tip["kind"].as_str()).unwrap());
    tips.collect::<Vec<_>>().join(" ")
}

fn with_steps<'a>(steps: &'a [Step<'a>]) -> Job<'a> {
    Job {
        id: "1_7",
        steps,
        ..JOB
    }
}

#[test]
fn the_table_ends_with_the_evidence_and_the_options() {
    let table = report(&cluster(&TASKS.map(|id| Job { id, ..JOB })), &[]).stdout;
    let expected = r#"
watcher's 6 jobs named "sim" in cpu (4 CPUs, 4 GiB, 1h):
  - kept at most 1 of 4 CPUs busy: try 1 CPU in all
  - peaked at 614 MiB of 4 GiB: try --mem=800M
  - ran for at most 10m of 1h: try --time=00:30:00
"#;
    assert!(table.ends_with(expected), "{table}");
}

#[test]
fn running_out_withdraws_advice_to_ask_for_less_even_when_it_is_hidden() {
    let killed_step = with_steps(&[("OUT_OF_MEMORY", 0, 600, "cpu=00:10:00,mem=1M")]);
    let other_request = Job {
        id: "1_7",
        tres: "cpu=1,mem=1G,node=1",
        ..JOB
    };
    for (job, tip) in [
        (
            Job {
                state: "OUT_OF_MEMORY",
                ..other_request
            },
            "more_memory",
        ),
        (
            Job {
                state: "TIMEOUT",
                ..other_request
            },
            "more_time",
        ),
        (
            Job {
                state: "FAILED",
                ..killed_step
            },
            "more_memory",
        ),
    ] {
        assert_eq!(tips(JOB, &[job], &[]), tip);
        assert_eq!(tips(JOB, &[job], &["--group-by=user"]), tip);
        assert_eq!(tips(JOB, &[job], &["--state=completed"]), "");
        assert_eq!(tips(JOB, &[job], &["1_[1-6]"]), "");
        let unrelated = Job {
            name: "other",
            ..job
        };
        assert_eq!(tips(JOB, &[unrelated], &["--state=completed"]), USUAL);
        for (by, expected) in [
            ("user", ""),
            ("account", ""),
            ("partition", ""),
            ("name", USUAL),
        ] {
            assert_eq!(
                tips(JOB, &[unrelated], &["--state=cd", "--group-by", by]),
                expected
            );
        }
    }
}

#[test]
fn memory_covers_the_largest_need_of_any_node() {
    let memory = |task, others: &[Job], flags| {
        let tips = tips(task, others, flags);
        tips.split(' ')
            .find(|tip| tip.starts_with("--mem"))
            .unwrap_or("")
            .to_owned()
    };
    let large = with_steps(&[("FAILED", 0, 600, "cpu=00:10:00,mem=1600M")]);
    assert_eq!(
        memory(
            JOB,
            &[Job {
                state: "FAILED",
                ..large
            }],
            &["--state=cd"]
        ),
        "--mem=2000M"
    );

    let step = |first, last| ("COMPLETED", first, last, "cpu=00:01:00,mem=800M");
    let (in_turn, at_once) = (
        [step(0, 300), step(300, 600)],
        [step(0, 600), step(0, 300), step(300, 600)],
    );
    assert_eq!(memory(with_steps(&in_turn), &[], &[]), "--mem=1000M");
    assert_eq!(memory(with_steps(&at_once[..2]), &[], &[]), "--mem=2000M");
    assert_eq!(memory(with_steps(&at_once), &[], &[]), "");

    let on_nodes = |tres| Job { tres, ..JOB };
    assert_eq!(
        memory(on_nodes("cpu=4,mem=16G,node=4"), &[], &[]),
        "--mem=800M"
    );
    assert_eq!(memory(on_nodes("cpu=4,mem=4G,node=4"), &[], &[]), "");
}

#[test]
fn weak_evidence_gives_no_advice() {
    assert_eq!(tips(JOB, &[], &["1_[1-4]"]), "");
    assert_eq!(
        tips(
            Job {
                state: "FAILED",
                ..JOB
            },
            &[],
            &[]
        ),
        ""
    );
    assert_eq!(tips(with_steps(&[]), &[], &[]), "--time=00:15:00");
    let slower = Job {
        id: "1_7",
        elapsed: 900,
        ..RUNNING
    };
    assert_eq!(tips(JOB, &[slower], &[]), "");

    let short = |usage| [JOB.steps[0], ("COMPLETED", 0, 20, usage)];
    assert!(!tips(with_steps(&short("cpu=00:00:19,mem=0")), &[], &[]).contains("--mem"));
    assert_eq!(
        tips(with_steps(&short("cpu=00:00:00,mem=0")), &[], &[]),
        USUAL
    );
}

#[test]
fn fewer_cpus_must_not_cause_a_timeout_or_starve_a_gpu() {
    let steps = [("COMPLETED", 0, 3000, "cpu=00:50:00,mem=4G")];
    assert_eq!(
        tips(
            Job {
                elapsed: 3000,
                steps: &steps,
                ..JOB
            },
            &[],
            &[]
        ),
        ""
    );
    let on_gpu = Job {
        tres: "cpu=4,mem=4G,node=1,gres/gpu=1",
        ..JOB
    };
    assert_eq!(tips(on_gpu, &[], &[]), "--mem=800M --time=00:15:00");
}

#[test]
fn many_short_jobs_are_better_combined() {
    let ids: Vec<_> = (2..50).map(|id| id.to_string()).collect();
    let short = Job {
        elapsed: 20,
        steps: &[],
        ..JOB
    };
    let others: Vec<_> = ids.iter().map(|id| Job { id, ..short }).collect();
    assert_eq!(tips(short, &others, &[]), "combine");
}

#[test]
fn two_cpus_may_be_one_core_so_fewer_are_not_advised() {
    let on = |tres| tips(Job { tres, ..JOB }, &[], &[]);
    assert_eq!(on("cpu=2,mem=4G,node=1"), "--mem=800M --time=00:15:00");
    assert_eq!(on("cpu=3,mem=4G,node=1"), USUAL);
}
