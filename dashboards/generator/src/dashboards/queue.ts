import { CLASSES } from "../colours.js";
import { layOut, partitionPicker } from "../layout.js";
import { bars, dataAge, graph, headline, listing } from "../panels.js";
import { Gauges, lastHour, lastSuccess, max, PARTITION, perSecond } from "../promql.js";

const queue = new Gauges("queue");
const fairShare = new Gauges("fairshare");
const READY = 'class="ready"';
const AGES = {
  under_10m: "under 10 min",
  "10m_to_1h": "10 min to 1 h",
  "1h_to_6h": "1 to 6 h",
  "6h_to_1d": "6 h to 1 day",
  "1d_to_3d": "1 to 3 days",
  over_3d: "over 3 days",
};

/** Zero where the chosen partition has no such series, but absent when there is no data at all. */
function pending(labels: string, what: "jobs" | "cpus" | "gpus", ...matchers: string[]): string {
  const whole = `slurm_pending_${what}`;
  const chosen = queue.chosen(labels, whole, `slurm_partition_pending_${what}`, ...matchers);
  return `${chosen} or 0 * ${queue.sum(labels, whole, ...matchers)}`;
}

const inPartitions = (metric: string, ...matchers: string[]): string =>
  queue.sum("partition", metric, PARTITION, ...matchers);
const readyByPartition = inPartitions("slurm_partition_pending_jobs", READY);

function longestWait(labels: string): string {
  const since = queue.latest("slurm_partition_oldest_ready_timestamp_seconds", PARTITION);
  const waits = max(labels, `${lastSuccess("queue")} - on (job, instance) group_right () (${since})`);
  return `${waits} or 0 * ${queue.sum(labels, "slurm_partition_pending_jobs", PARTITION, READY)}`;
}

const startedInLastHour = lastHour("partition", "slurm_partition_started_jobs_total", PARTITION);

function waitQuantile(quantile: number, since: "eligible" | "submit"): string {
  const buckets = perSecond("accounting", "le", `slurm_finished_job_${since}_wait_seconds_bucket`, PARTITION);
  return `histogram_quantile(${quantile}, ${buckets}) >= 0`;
}

export default layOut({
  name: "Queue",
  question: "Why are jobs waiting, and for how long?",
  from: "now-24h",
  pickers: [partitionPicker("slurm_partition_pending_jobs")],
  firstScreen: [
    headline({
      title: "Ready to run",
      description: "The backlog: jobs that wait only for free nodes or priority. Each array task counts as a job.",
      width: 4,
      unit: "locale",
      query: pending("", "jobs", READY),
      levels: [CLASSES.ready],
    }),
    headline({
      title: "Longest ready wait",
      description: "How long the longest-waiting ready job had been ready at the last poll. Time held does not count.",
      width: 4,
      unit: "s",
      query: longestWait(""),
      levels: ["text", [86400, "orange"], [3 * 86400, "red"]],
    }),
    headline({
      title: "Pending",
      description: "Every pending job, including those that are held, dependent or throttled.",
      width: 3,
      unit: "locale",
      query: pending("", "jobs"),
    }),
    headline({
      title: "Eligible",
      description: "Pending jobs that Slurm considers for scheduling, even if a limit then stops them.",
      width: 3,
      unit: "locale",
      query: pending("", "jobs", 'eligible="true"'),
    }),
    headline({
      title: "Can never run",
      description: "Jobs that will wait until someone changes or cancels them.",
      width: 4,
      unit: "locale",
      query: pending("", "jobs", 'class="never"'),
      levels: ["text", [1, CLASSES.never]],
    }),
    headline({
      title: "Running",
      description: "Running jobs.",
      width: 3,
      unit: "locale",
      query: queue.sum("", "slurm_active_jobs", PARTITION, 'state="running"'),
    }),
    dataAge("queue", 2),
    bars({
      title: "Why jobs wait",
      description:
        "ready: free nodes or priority. limit: a QOS or association limit. unavailable: a partition, reservation, " +
        "node or licence. held, dependency, begin_time, throttled: what was asked for. never: a change to the job.",
      width: 7,
      unit: "locale",
      queries: { "{{class}}": `sort_desc(${pending("class", "jobs")})` },
      colours: CLASSES,
    }),
    listing({
      title: "Reasons",
      description: "Pending jobs by the reason that squeue gives.",
      width: 10,
      labels: ["reason", "class"],
      columns: [
        {
          name: "Jobs",
          unit: "locale",
          query: `${queue.chosen("reason, class", "slurm_reason_pending_jobs", "slurm_partition_pending_jobs")} > 0`,
        },
      ],
      colours: { class: CLASSES },
    }),
    bars({
      title: "How long ready jobs have waited",
      description: "Jobs that are ready now, by the time since they became ready.",
      width: 7,
      unit: "locale",
      queries: Object.fromEntries(
        Object.entries(AGES).map(([age, name]) => [
          name,
          queue.chosen("", "slurm_ready_jobs_by_age", "slurm_partition_ready_jobs_by_age", `age="${age}"`),
        ]),
      ),
      colour: CLASSES.ready,
    }),
    listing({
      title: "Partitions",
      description:
        "A job counts in every partition that it names. Time to drain is the ready jobs divided by the last " +
        "hour's starts, taken to be at least one.",
      width: 12,
      labels: ["partition"],
      columns: [
        { name: "Ready", unit: "locale", query: readyByPartition },
        { name: "Pending", unit: "locale", query: inPartitions("slurm_partition_pending_jobs") },
        { name: "Running", unit: "locale", query: inPartitions("slurm_active_jobs", 'state="running"') },
        { name: "Longest wait", unit: "s", query: longestWait("partition") },
        { name: "Starts in 1 h", unit: "locale", query: `round(${startedInLastHour})` },
        {
          name: "Time to drain",
          unit: "s",
          query: `3600 * ${readyByPartition} / clamp_min(${startedInLastHour}, 1)`,
          levels: ["text", [86400, "red"]],
        },
      ],
    }),
    graph({
      title: "Pending jobs by class",
      description: "Click ready in the legend to see the backlog alone.",
      width: 12,
      unit: "short",
      queries: { "{{class}}": pending("class", "jobs") },
      stacked: true,
      colours: CLASSES,
    }),
  ],
  rows: {
    "Backlog over time": [
      graph({
        title: "Ready jobs by partition",
        description: "A job counts in every partition that it names.",
        width: 8,
        unit: "short",
        queries: { "{{partition}}": readyByPartition },
      }),
      graph({
        title: "Longest ready wait by partition",
        description: "A line that only climbs is a job that is being passed over.",
        width: 8,
        unit: "s",
        queries: { "{{partition}}": longestWait("partition") },
      }),
      graph({
        title: "Starts per hour",
        description: "Jobs that started, by partition.",
        width: 8,
        unit: "short",
        queries: {
          "{{partition}}": `3600 * ${perSecond("queue", "partition", "slurm_partition_started_jobs_total", PARTITION)}`,
        },
      }),
      graph({
        title: "CPUs asked for",
        description: "By pending jobs. A lower bound: Slurm reports an exclusive job's request, not its whole nodes.",
        width: 8,
        unit: "short",
        queries: { "{{class}}": pending("class", "cpus") },
        stacked: true,
        colours: CLASSES,
      }),
      graph({
        title: "GPUs asked for",
        description: "By pending jobs, whichever way they ask.",
        width: 8,
        unit: "short",
        queries: { "{{class}}": pending("class", "gpus") },
        stacked: true,
        colours: CLASSES,
      }),
      graph({
        title: "Waits of finished jobs",
        description: "Estimated from buckets. A job appears here when it ends, not when it starts.",
        width: 8,
        unit: "s",
        queries: {
          "median since eligible": waitQuantile(0.5, "eligible"),
          "90th percentile since eligible": waitQuantile(0.9, "eligible"),
          "median since submission": waitQuantile(0.5, "submit"),
        },
      }),
    ],
    "Whose jobs wait, in all partitions": [
      listing({
        title: "Users",
        description: "The 50 largest groups of pending jobs. __other__ pools users who are not named.",
        width: 9,
        labels: ["user", "account", "class"],
        columns: [
          {
            name: "Jobs",
            unit: "locale",
            query: `topk(50, ${queue.sum("user, account, class", "slurm_user_pending_jobs")} > 0)`,
          },
        ],
        colours: { class: CLASSES },
      }),
      listing({
        title: "QOS",
        description: "Pending jobs by quality of service.",
        width: 7,
        labels: ["qos", "class"],
        columns: [{ name: "Jobs", unit: "locale", query: `${queue.sum("qos, class", "slurm_qos_pending_jobs")} > 0` }],
        colours: { class: CLASSES },
      }),
      listing({
        title: "Fair share",
        description: "An account that has used more than its share gets a lower priority.",
        width: 8,
        labels: ["account"],
        columns: [
          {
            name: "Usage",
            unit: "percentunit",
            query: fairShare.sum("account", "slurm_fairshare_account_usage_ratio"),
          },
          {
            name: "Share",
            unit: "percentunit",
            query: fairShare.sum("account", "slurm_fairshare_account_shares_ratio"),
          },
        ],
      }),
    ],
  },
});
