"""variants.py FOLDER FILE...: derives more promtool cases from files whose series have no target labels.

Each case must give the same alerts among other exporters and clusters, and none once its data is stale.
"""

import copy
import sys
from pathlib import Path
from typing import Any

import yaml

Case = dict[str, Any]

LAST_SUCCESS = "slurm_exporter_poll_last_success_timestamp_seconds"


def scraped(case: Case, **target: str) -> list[Case]:
    """The case's series as Prometheus would store them for this target."""
    labels = ",".join(f'{name}="{value}"' for name, value in {"job": "hpc", **target}.items())

    def relabel(series: str) -> str:
        name, _, rest = series.partition("{")
        return f"{name}{{{labels},{rest or '}'}"

    return [{**row, "series": relabel(row["series"])} for row in case["input_series"]]


def frozen(rows: list[Case], *, since: int) -> list[Case]:
    return [{**row, "values": f"{since}x300"} if row["series"].startswith(LAST_SUCCESS) else row for row in rows]


def among_others(case: Case) -> Case:
    """A redundant pair with a stale third member, a namesake at the same address, and a quiet neighbour."""
    neighbour = [
        {**row, "series": row["series"].replace('name="hpc"', 'name="quiet"')}
        for row in scraped(case, instance="d")
        if row["series"].startswith(("up{", "slurm_cluster_info"))
    ]
    series = scraped(case, instance="a") + scraped(case, instance="b")
    series += frozen(scraped(case, instance="c"), since=-86400)
    series += scraped(case, instance="a", cluster="south") + neighbour
    checks = copy.deepcopy(case["alert_rule_test"])
    for check in checks:
        check["exp_alerts"] += [
            {**alert, "exp_labels": {**alert["exp_labels"], "cluster": "south"}} for alert in check["exp_alerts"]
        ]
    return {**case, "name": f"{case['name']} (among others)", "input_series": series, "alert_rule_test": checks}


def stale(case: Case) -> Case:
    """The same values, from an exporter whose last successful poll was at the start."""
    return {
        **case,
        "name": f"{case['name']} (stale)",
        "input_series": frozen(scraped(case, instance="a"), since=0),
        "alert_rule_test": [{**check, "exp_alerts": []} for check in case["alert_rule_test"]],
    }


def main() -> None:
    folder, *sources = map(Path, sys.argv[1:])
    for source in sources:
        suite = yaml.safe_load(source.read_text())
        suite["rule_files"] = [str((source.parent / name).resolve()) for name in suite["rule_files"]]
        cases = suite["tests"]
        firing = [case for case in cases if any(check["exp_alerts"] for check in case["alert_rule_test"])]
        suite["tests"] = [*map(among_others, cases), *map(stale, firing)]
        (folder / source.name).write_text(yaml.safe_dump(suite))


if __name__ == "__main__":
    main()
