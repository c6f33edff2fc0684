import { layOut, partitionPicker } from "../layout.js";
import { dataAge, graph, headline, type Levels, listing, type Panel } from "../panels.js";
import { busiest, Gauges, max, PARTITION, perSecond, ratio, series, sum } from "../promql.js";

const sdiag = new Gauges("scheduler");
const MAIN = 'scheduler="main"';
const BACKFILL = 'scheduler="backfill"';
const FILLING: Levels = ["green", [0.5, "orange"], [0.8, "red"]];

const setting = (metric: string, ...matchers: string[]): string => max("", series(metric, ...matchers));
const lastCycle = (scheduler: string): string => sdiag.sum("", "slurm_scheduler_last_cycle_seconds", scheduler);
const backfillQueue = sdiag.sum("", "slurm_scheduler_queue_length", BACKFILL);
const backfillDepth = sdiag.sum("", "slurm_scheduler_last_depth");
const jobTable = ratio(new Gauges("queue").sum("", "slurm_job_table_entries"), setting("slurm_config_max_jobs"));

function cycleGraph(title: string, description: string, scheduler: string, limit: string): Panel {
  return graph({
    title,
    description,
    width: 8,
    unit: "s",
    queries: {
      last: lastCycle(scheduler),
      "mean since midnight UTC": sdiag.sum("", "slurm_scheduler_mean_cycle_seconds", scheduler),
      [limit]: setting("slurm_config_scheduler_max_cycle_seconds", scheduler),
    },
    colours: { [limit]: "red" },
  });
}

function rpcGraph(
  title: string,
  description: string,
  unit: "reqps" | "percentunit",
  label: string,
  metric: string,
): Panel {
  const queries = { [`{{${label}}}`]: busiest(10, label, perSecond("scheduler", label, metric), metric) };
  return graph({ title, description, width: 8, unit, queries, stacked: true });
}

const byCollector = (inner: string): string => max("instance, collector", inner);

export default layOut({
  name: "Scheduler",
  question: "Does the scheduler keep up, who loads it, and is the exporter healthy?",
  from: "now-6h",
  pickers: [partitionPicker("slurm_partition_pending_jobs")],
  firstScreen: [
    headline({
      title: "Main cycle",
      description: "The last main scheduling cycle. Other requests wait while one runs.",
      width: 3,
      unit: "s",
      query: lastCycle(MAIN),
      levels: ["green", [1, "orange"]],
    }),
    headline({
      title: "Backfill reach",
      description: "The part of its queue that the last backfill cycle considered. 100% with an empty queue.",
      width: 3,
      unit: "percentunit",
      query: `clamp_max(${ratio(backfillDepth, backfillQueue)}, 1) or (${backfillQueue} == bool 0)`,
      levels: ["orange", [0.5, "green"]],
    }),
    headline({
      title: "Server threads",
      description: "Requests being served at the last poll. A healthy controller has a handful.",
      width: 3,
      unit: "locale",
      query: sdiag.sum("", "slurm_controller_server_threads"),
      levels: ["green", [40, "orange"]],
    }),
    headline({
      title: "Agent queue",
      description: "Messages waiting to go out to nodes.",
      width: 3,
      unit: "locale",
      query: sdiag.sum("", "slurm_controller_agent_queue_length"),
      levels: ["green", [50, "orange"]],
    }),
    headline({
      title: "DBD queue",
      description: "Records waiting for slurmdbd, as a part of MaxDBDMsgs. At the limit, they are discarded.",
      width: 3,
      unit: "percentunit",
      query: ratio(sdiag.sum("", "slurm_controller_dbd_queue_length"), setting("slurm_config_max_dbd_messages")),
      levels: FILLING,
    }),
    headline({
      title: "Job table",
      description: "As a part of MaxJobCount. At the limit, submissions fail.",
      width: 3,
      unit: "percentunit",
      query: jobTable,
      levels: FILLING,
    }),
    headline({
      title: "Failing collectors",
      description: "Collectors whose last poll failed, on any exporter. The exporter's own page shows the error.",
      width: 3,
      unit: "locale",
      query: sum("", `1 - ${series("slurm_exporter_poll_success")}`),
      levels: ["green", [1, "red"]],
    }),
    dataAge("scheduler", 1),
    cycleGraph("Main cycle time", "A cycle that reaches its limit leaves jobs untested.", MAIN, "max_sched_time"),
    cycleGraph(
      "Backfill cycle time",
      "Slurm runs no cycle while nothing changes, and the last figure then stays.",
      BACKFILL,
      "bf_max_time",
    ),
    graph({
      title: "Backfill depth",
      description: "When considered stays below queue, jobs further down cannot fill gaps. An array is one entry.",
      width: 8,
      unit: "short",
      queries: {
        queue: backfillQueue,
        considered: backfillDepth,
        tried: sdiag.sum("", "slurm_scheduler_last_tried_depth"),
      },
    }),
    rpcGraph(
      "Requests by user",
      "The ten busiest in the time range. watch squeue makes one a second. root includes the nodes' own messages.",
      "reqps",
      "user",
      "slurm_user_rpc_requests_total",
    ),
    rpcGraph(
      "Controller time by user",
      "Time spent on each user's requests, including waits for locks. 100% is one thread kept busy.",
      "percentunit",
      "user",
      "slurm_user_rpc_seconds_total",
    ),
    rpcGraph(
      "Controller time by request",
      "The ten costliest kinds in the time range. REQUEST_JOB_INFO is squeue. 100% is one thread kept busy.",
      "percentunit",
      "rpc",
      "slurm_rpc_seconds_total",
    ),
  ],
  rows: {
    Controller: [
      graph({
        title: "Job events per hour",
        description: "By sdiag. Its failed means a launch error, and its canceled counts requests; see Efficiency.",
        width: 8,
        unit: "short",
        queries: { "{{event}}": `3600 * ${perSecond("scheduler", "event", "slurm_controller_job_events_total")}` },
      }),
      graph({
        title: "Cycles per minute",
        description: "The main scheduler also runs when a job is submitted or ends.",
        width: 8,
        unit: "short",
        queries: { "{{scheduler}}": `60 * ${perSecond("scheduler", "scheduler", "slurm_scheduler_cycles_total")}` },
      }),
      graph({
        title: "Why cycles end, per minute",
        description: "Anything but end_of_queue names the limit that cut a cycle short. Needs Slurm 23.11 or later.",
        width: 8,
        unit: "short",
        queries: {
          "{{scheduler}}: {{reason}}": `60 * ${perSecond("scheduler", "scheduler, reason", "slurm_scheduler_exits_total")} > 0`,
        },
      }),
      graph({
        title: "Threads and queues",
        description: "Each should fall back after a burst.",
        width: 8,
        unit: "short",
        queries: {
          "server threads": sdiag.sum("", "slurm_controller_server_threads"),
          "agent queue": sdiag.sum("", "slurm_controller_agent_queue_length"),
          "DBD queue": sdiag.sum("", "slurm_controller_dbd_queue_length"),
        },
      }),
      rpcGraph(
        "Requests by kind",
        "The ten most frequent in the time range.",
        "reqps",
        "rpc",
        "slurm_rpc_requests_total",
      ),
      graph({
        title: "Starts per hour",
        description: "In the chosen partition. Slurm keeps this dashboard's other figures for the whole cluster only.",
        width: 8,
        unit: "short",
        queries: {
          started: `3600 * ${perSecond("queue", "", "slurm_partition_started_jobs_total", PARTITION)}`,
        },
      }),
    ],
    Exporter: [
      listing({
        title: "Collectors",
        description: "Each collector of each exporter. Its gauges vanish once the age passes three intervals.",
        width: 16,
        labels: ["collector", "instance"],
        columns: [
          {
            name: "Failing",
            unit: "none",
            query: byCollector(`1 - ${series("slurm_exporter_poll_success")}`),
            levels: ["green", [1, "red"]],
          },
          {
            name: "Age",
            unit: "s",
            query: byCollector(`time() - ${series("slurm_exporter_poll_last_success_timestamp_seconds")}`),
          },
          { name: "Interval", unit: "s", query: byCollector(series("slurm_exporter_poll_interval_seconds")) },
          { name: "Last poll took", unit: "s", query: byCollector(series("slurm_exporter_poll_duration_seconds")) },
          {
            name: "Failures in 1 h",
            unit: "locale",
            query: `round(${byCollector(`increase(${series("slurm_exporter_poll_failures_total")}[1h])`)})`,
          },
          { name: "Series", unit: "locale", query: byCollector(series("slurm_exporter_series")) },
        ],
      }),
      graph({
        title: "Poll duration",
        description: "How long each collector's last poll took. A rise means a slower controller or a longer queue.",
        width: 8,
        unit: "s",
        queries: { "{{collector}}": max("collector", series("slurm_exporter_poll_duration_seconds")) },
      }),
      graph({
        title: "Exporter CPU",
        description: "Of the exporter and of the Slurm clients that it runs. 100% is one CPU.",
        width: 12,
        unit: "percentunit",
        queries: {
          "{{instance}}": max("instance", `rate(${series("process_cpu_seconds_total")}[$__rate_interval])`),
          "{{instance}} clients": max(
            "instance",
            `rate(${series("slurm_exporter_client_cpu_seconds_total")}[$__rate_interval])`,
          ),
        },
      }),
      graph({
        title: "Exporter memory",
        description: "Resident memory, without the Slurm clients.",
        width: 12,
        unit: "bytes",
        queries: { "{{instance}}": max("instance", series("process_resident_memory_bytes")) },
      }),
    ],
  },
});
