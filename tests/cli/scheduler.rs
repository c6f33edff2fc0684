//! The scheduler collector, on what the recordings of real clusters do not show.

use crate::support::{Cluster, Metrics};

fn metrics_of(sdiag: &str) -> Metrics {
    let text = format!("Server thread count: 3\n{sdiag}\n");
    Cluster::default()
        .answer("sdiag", text)
        .once(&["config", "scheduler"], &[])
        .metrics()
}

#[test]
fn a_line_that_is_left_out_is_absent_and_a_zero_is_zero() {
    let metrics = metrics_of(
        "Backfilling stats\n\tTotal cycles: 0\n\tLast cycle when: N/A\n\tLast cycle: 1500000",
    );
    metrics.assert(&[
        ("slurm_scheduler_cycles_total scheduler=backfill", 0.0),
        ("slurm_scheduler_last_cycle_seconds scheduler=backfill", 1.5),
    ]);
    for absent in [
        "mean_cycle_seconds",
        "last_cycle_timestamp_seconds",
        "cycles_total scheduler=main",
    ] {
        assert_eq!(metrics.get(&format!("slurm_scheduler_{absent}")), None);
    }
}

#[test]
fn queued_dropped_and_pending_rpcs_are_told_apart() {
    metrics_of(
        "Remote Procedure Call statistics by message type\n\
         \tREQUEST_PING ( 1008) count:9 ave_time:2 total_time:2500000 queued:4 cycle_last:2 cycle_max:7 dropped:1\n\
         Pending RPC statistics\n\tREQUEST_PING ( 1008) count:5\nPending RPCs\n\t 1: REQUEST_PING n[1-4]",
    )
    .assert(&[
        ("slurm_rpc_requests_total rpc=REQUEST_PING", 9.0),
        ("slurm_rpc_seconds_total", 2.5),
        ("slurm_rpc_queued_requests", 4.0),
        ("slurm_rpc_queue_last_cycle_requests", 2.0),
        ("slurm_rpc_queue_max_cycle_requests", 7.0),
        ("slurm_rpc_dropped_requests_total", 1.0),
        ("slurm_rpc_pending_requests", 5.0),
    ]);
}

#[test]
fn a_full_user_table_shows_and_nameless_users_stay_apart() {
    for (users, is_full) in [(199, 0.0), (200, 1.0)] {
        let rows: String = (0..users)
            .map(|n| format!("\tnobody ({:8}) count:2 total_time:3\n", 7000 + n))
            .collect();
        let metrics = metrics_of(&format!("Remote Procedure Call statistics by user\n{rows}"));
        metrics.assert(&[
            ("slurm_rpc_user_table_full", is_full),
            ("slurm_user_rpc_requests_total user=7001", 2.0),
        ]);
        assert_eq!(
            metrics.matching("slurm_user_rpc_requests_total").count(),
            users
        );
    }
}

#[test]
fn an_answer_with_no_statistics_is_a_failure() {
    let run = Cluster::default()
        .answer("sdiag", "No data available.\n")
        .once(&["scheduler"], &[]);
    run.failed_with("sdiag printed no statistics");
}
