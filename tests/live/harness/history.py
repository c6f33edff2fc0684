"""A long accounting history with known efficiencies, written straight into the database."""

import time

from .cluster import USERS, Cluster
from .process import ensure_user

MIB = 2**20
NO_VALUE = 2**32 - 2
COMPLETED = 3
ROOM_FOR_REAL_JOBS = 1000
BATCH_STEP = -5
ALLOCATION = "1=4,2=4000,4=1"
"""By TRES id: 4 CPUs, 4000 MiB, one node."""


def fill_accounting(
    cluster: Cluster, jobs: int, hours: float, *, ended_ago: int = 600, with_steps: bool = True
) -> None:
    """Adds completed jobs whose ends are spread evenly over the hours before `ended_ago` seconds ago.

    They go to lab1, lab2 and lab3 in turn, in account physics and partition cpu. Each had 4 CPUs and
    4000 MiB for 600 s of a 60 min limit, and started 300 s after submission and 120 s after becoming
    eligible. Each has a batch step and two steps in a row. labK used K times 25% of the CPU time and
    K times 20% of the memory.
    """
    table = f"{cluster.name}_"
    # 22.05 numbers its rows upwards from the highest, so the ids are claimed before slurmdbd can take one.
    highest = int(
        cluster.sql(f"SELECT COALESCE(MAX(job_db_inx), 0) FROM {table}job_table WHERE job_db_inx < {NO_VALUE}")
    )
    first_id = max(highest + ROOM_FOR_REAL_JOBS, 10_000_000)
    last_end = int(time.time()) - ended_ago
    statements = [
        "SET sql_mode = ''",
        f"INSERT INTO {table}job_table (job_db_inx, deleted) VALUES ({first_id + jobs + 1}, 1)",
        f"DELETE FROM {table}job_table WHERE job_db_inx = {first_id + jobs + 1}",
    ]
    for k, user in enumerate(USERS, start=1):
        account = ensure_user(user)
        association = f"(SELECT id_assoc FROM {table}assoc_table WHERE user = '{user}' AND acct = 'physics')"
        end = f"{last_end} - seq * {round(hours * 3600)} DIV {jobs}"

        def insert(name: str, columns: dict[str, object], k: int = k) -> None:
            row = {"job_db_inx": f"{first_id} + seq", "nodelist": "'n1'", "nodes_alloc": 1, "state": COMPLETED}
            row |= {"tres_alloc": f"'{ALLOCATION}'", **columns}
            statements.append(
                f"INSERT INTO {table}{name} ({', '.join(f'`{column}`' for column in row)}) "
                f"SELECT {', '.join(map(str, row.values()))} FROM seq_1_to_{jobs} WHERE seq % 3 = {k - 1}"
            )

        insert(
            "job_table",
            {
                "id_job": f"{first_id} + seq",
                "id_array_task": NO_VALUE,
                "het_job_offset": NO_VALUE,
                "id_assoc": association,
                "id_qos": 1,
                "id_user": account.pw_uid,
                "id_group": account.pw_gid,
                "account": "'physics'",
                "partition": "'cpu'",
                "job_name": "'filled'",
                "cpus_req": 4,
                "mem_req": 4000,
                "tres_req": f"'{ALLOCATION}'",
                "timelimit": 60,
                "time_submit": f"{end} - 900",
                "time_eligible": f"{end} - 720",
                "time_start": f"{end} - 600",
                "time_end": end,
            },
        )
        if not with_steps:
            continue
        for step, name, tasks, (begin, finish), cpu_seconds, task_mib in [
            (BATCH_STEP, "batch", 1, (600, 0), 0, 10),
            (0, "work", 4, (600, 300), k * 300, k * 200),
            (1, "work", 4, (300, 0), k * 300, k * 200),
        ]:
            insert(
                "step_table",
                {
                    "id_step": step,
                    "step_het_comp": NO_VALUE,
                    "step_name": f"'{name}'",
                    "task_cnt": tasks,
                    "time_start": f"{end} - {begin}",
                    "time_end": f"{end} - {finish}",
                    "user_sec": cpu_seconds,
                    "tres_usage_in_max": f"'2={task_mib * MIB}'",
                    "tres_usage_in_tot": f"'1={cpu_seconds * 1000},2={tasks * task_mib * MIB}'",
                },
            )
    cluster.sql(";\n".join(statements))
