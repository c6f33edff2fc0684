"""The scenario's queue gives exactly the right numbers, to an unprivileged account."""

import re

import pytest

from harness import EXPORTER_USER, RELEASE, SCENARIO_PENDING, eventually, once, run, run_exporter, scratch_dir

MIB = 2**20
QUEUE = ("slurm_pending_", "slurm_active_", "slurm_qos_", "slurm_user_pending_", "slurm_user_active_")


@pytest.fixture(scope="module")
def metrics(scenario):
    return once(scenario)


def test_pending_jobs_by_class_and_eligibility(metrics):
    assert metrics.pending() == SCENARIO_PENDING
    assert metrics.total("slurm_pending_jobs") == 94
    assert metrics.total("slurm_pending_jobs", eligible="true") == 67
    assert metrics.total("slurm_pending_jobs", class_="ready") == 64
    assert metrics.total("slurm_pending_jobs", class_="unknown") == 0
    assert metrics.total("slurm_exporter_unverified_arrays") == 0
    assert metrics.total("slurm_exporter_skipped_rows_total") == 0


@pytest.mark.parametrize("breakdown", ["reason", "qos", "user"])
def test_breakdowns_add_up_to_the_totals(metrics, breakdown):
    assert metrics.by(f"slurm_{breakdown}_pending_jobs", "class") == metrics.by("slurm_pending_jobs", "class")


def test_pending_jobs_by_owner_and_qos(metrics):
    assert metrics.by("slurm_user_pending_jobs", "user") == {"lab1": 7, "lab2": 86, "lab3": 1}
    assert metrics.by("slurm_user_pending_jobs", "account") == {"physics": 94}
    assert metrics.by("slurm_qos_pending_jobs", "qos") == {"normal": 93, "onejob": 1}


def test_reasons_are_codes(metrics):
    reasons = metrics.by("slurm_reason_pending_jobs", "reason")
    assert reasons.pop("Priority", 0) + reasons.pop("Resources", 0) == 64
    assert reasons == {
        "QOSMaxJobsPerUserLimit": 1,
        "PartitionDown": 1,
        "PartitionTimeLimit": 1,
        "DependencyNeverSatisfied": 1,
        "JobHeldUser": 2,
        "JobHeldAdmin": 3,
        "JobArrayTaskLimit": 19,
        "Dependency": 1,
        "BeginTime": 1,
    }


def test_a_job_counts_in_each_of_its_partitions_hidden_ones_included(metrics):
    pending = metrics.by("slurm_partition_pending_jobs", "partition")
    assert pending == {"cpu": 70, "gpu": 22, "short": 1, "secret": 1, "closed": 1}
    ready = metrics.by("slurm_partition_pending_jobs", "partition", class_="ready")
    assert ready == {"cpu": 61, "gpu": 3, "secret": 1}
    assert metrics.by("slurm_partition_ready_jobs_by_age", "partition") == ready
    assert metrics.by("slurm_partition_oldest_ready_timestamp_seconds", "partition").keys() == ready.keys()
    assert metrics.total("slurm_ready_jobs_by_age") == 64


def test_active_jobs_and_what_they_hold(metrics):
    assert metrics.by("slurm_active_jobs", "state") == {"running": 3}
    assert metrics.by("slurm_active_jobs", "partition") == {"cpu": 2, "gpu": 1}
    assert metrics.by("slurm_user_active_cpus", "user") == {"lab1": 50, "lab2": 1, "lab3": 1}
    assert metrics.total("slurm_active_memory_bytes") == 52 * 100 * MIB
    assert metrics.total("slurm_active_gpus") == 0


def test_the_configuration_is_described(metrics):
    [info] = metrics.select("slurm_cluster_info", name="lab")
    assert info.labels["version"].startswith(RELEASE)
    assert metrics.total("slurm_config_max_jobs") == 2_000_000
    assert metrics.by("slurm_config_scheduler_interval_seconds", "scheduler") == {"main": 2, "backfill": 5}


def test_scheduler_statistics_lie_between_two_readings_of_sdiag(scenario):
    def read_sdiag():
        text = scenario.run("sdiag")
        main, backfill = map(int, re.findall(r"Total cycles:\s*(\d+)", text))
        submissions = int(re.search(r"REQUEST_SUBMIT_BATCH_JOB\s*\(\s*\d+\) count:(\d+)", text)[1])
        return main, backfill, submissions, scenario.rpc_count("lab2")

    # Asked again because the cycle counts go back to zero at midnight UTC.
    def check():
        before, metrics, after = read_sdiag(), once(scenario), read_sdiag()
        ours = (
            metrics.total("slurm_scheduler_cycles_total", scheduler="main"),
            metrics.total("slurm_scheduler_cycles_total", scheduler="backfill"),
            metrics.total("slurm_rpc_requests_total", rpc="REQUEST_SUBMIT_BATCH_JOB"),
            metrics.total("slurm_user_rpc_requests_total", user="lab2"),
        )
        assert all(0 < low <= value <= high for low, value, high in zip(before, ours, after, strict=True))
        return metrics

    metrics = eventually(check)
    assert bool(metrics.select("slurm_scheduler_exits_total")) == (RELEASE > "22.05")
    assert metrics.total("slurm_rpc_user_table_full") == 0


def test_a_hostile_environment_changes_nothing(scenario, metrics):
    hostile = {
        "SQUEUE_USERS": "lab3",
        "SQUEUE_PARTITION": "short",
        "SQUEUE_STATES": "RUNNING",
        "SQUEUE_ARRAY": "1",
        "SQUEUE_FORMAT": "%i",
        "SQUEUE_FORMAT2": "JobID",
        "SQUEUE_PRIORITY": "1",
        "SQUEUE_FEDERATION": "1",
        "SINFO_PARTITION": "short",
        "SACCT_FORMAT": "JobName",
        "SCONTROL_FUTURE": "1",
        "SLURM_CLUSTERS": "elsewhere",
        "SLURM_TIME_FORMAT": "relative",
        "SLURM_BITSTR_LEN": "4",
        "SLURM_JSON": "compact",
        "TZ": "Pacific/Chatham",
        "LC_ALL": "tr_TR.UTF-8",
    }
    disturbed = once(scenario, env=hostile)
    assert disturbed.pending() == SCENARIO_PENDING
    steady = (*QUEUE, "slurm_partition_oldest_ready_", "slurm_controller_start_")
    assert disturbed.series(*steady) == metrics.series(*steady)


def test_root_sees_the_same(scenario, metrics):
    assert once(scenario, user="root").series(*QUEUE) == metrics.series(*QUEUE)


def record(cluster, *flags):
    folder = scratch_dir(EXPORTER_USER) / "recording"
    run_exporter(cluster, "record", folder, *flags)
    return folder


def replay(folder):
    return once(None, "--replay", folder, env={"PATH": "/usr/bin", "SLURM_CONF": "/nonexistent"})


def test_a_recording_with_names_replays_the_same_series(scenario, metrics):
    assert replay(record(scenario, "--keep-names")).series(*QUEUE) == metrics.series(*QUEUE)


def test_a_recording_gives_the_same_numbers_and_holds_no_real_name(scenario):
    folder = record(scenario)
    replayed = replay(folder)
    assert replayed.pending() == SCENARIO_PENDING
    assert sorted(replayed.by("slurm_user_pending_jobs", "user").values()) == [1, 7, 86]
    assert sorted(replayed.by("slurm_user_active_cpus", "user").values()) == [1, 1, 50]

    names = f"lab[123]|{EXPORTER_USER}|physics|biology|headnode|n1|partly-held|blocker|127\\.0\\.[01]\\.1"
    found = run("grep", "--recursive", "--ignore-case", "--word-regexp", "-E", names, folder, check=False)
    assert (found.returncode, found.stdout) == (1, "")
