import { END_STATES } from "../colours.js";
import { layOut, partitionPicker, userPicker } from "../layout.js";
import { type Column, dataAge, graph, headline, type Levels, listing, type Panel } from "../panels.js";
import { Gauges, inRange, max, PARTITION, perSecond, ratio, USER, wholeOrPart } from "../promql.js";

type Resource = "cpu" | "memory" | "time";

const accounting = new Gauges("accounting");
const queue = new Gauges("queue");
const EFFICIENT: Levels = ["red", [0.3, "orange"], [0.6, "green"]];
const GIB = 2 ** 30;
const LAST_DAY = "Jobs that ended in the last 24 hours, in all partitions.";

function efficiency(labels: string, ...matchers: string[]): string {
  return wholeOrPart(USER, "slurm_cluster_efficiency_ratio", "slurm_user_efficiency_ratio", (metric) =>
    max(labels, accounting.latest(metric, USER, ...matchers)),
  );
}

function efficiencyHeadline(title: string, resource: Resource, meaning: string): Panel {
  const query = efficiency("", `resource="${resource}"`);
  return headline({
    title,
    description: `${meaning} ${LAST_DAY}`,
    width: 3,
    unit: "percentunit",
    query,
    levels: EFFICIENT,
  });
}

const recentJobs = (labels: string): string => accounting.sum(labels, "slurm_user_recent_jobs", USER);
const unusedCpuHours = (labels: string): string =>
  `round(${accounting.sum(labels, "slurm_user_unused_cpu_seconds", USER)} / 3600)`;
const unusedGibHours = (labels: string): string =>
  `round(${accounting.sum(labels, "slurm_user_unused_memory_byte_seconds", USER)} / 3600 / ${GIB})`;

function percentage(name: string, query: string): Column {
  return { name, unit: "percentunit", query, levels: EFFICIENT };
}

const ofUser = (resource: Resource): string =>
  accounting.sum("user", "slurm_user_efficiency_ratio", USER, `resource="${resource}"`);

function breakdown(title: string, label: string): Panel {
  const total = (metric: string): string => inRange(label, metric, PARTITION, USER);
  const part = (used: string, given: string): string =>
    ratio(total(`slurm_efficiency_${used}_seconds_total`), total(`slurm_efficiency_${given}_seconds_total`));
  return listing({
    title,
    description:
      "Jobs that ended in the time range. Hours are those allocated. Percentages cover the jobs that Slurm " +
      "measured; GPU peak needs gres/gpuutil in accounting.",
    width: 24,
    labels: [label],
    columns: [
      { name: "CPU-hours", unit: "locale", query: `round(${total("slurm_finished_cpu_seconds_total")} / 3600)` },
      { name: "GPU-hours", unit: "locale", query: `round(${total("slurm_finished_gpu_seconds_total")} / 3600)` },
      percentage("CPU", part("cpu_used", "cpu_allocated")),
      percentage("Memory", part("memory_peak_byte", "memory_allocated_byte")),
      percentage("Time limit", part("time_used", "time_requested")),
      percentage("GPU peak", part("gpu_peak", "gpu_allocated")),
      { name: "Jobs", unit: "locale", query: `round(${total("slurm_finished_jobs_total")})` },
      { name: "Under 5 min", unit: "locale", query: `round(${total("slurm_finished_short_jobs_total")})` },
    ],
  });
}

export default layOut({
  name: "Efficiency",
  question: "Who wastes what? Pick a user to see theirs alone.",
  from: "now-24h",
  pickers: [
    partitionPicker("slurm_partition_pending_jobs"),
    userPicker("slurm_finished_jobs_total", "slurm_user_pending_jobs"),
  ],
  firstScreen: [
    efficiencyHeadline("CPU used, 24 h", "cpu", "CPU time used, of that allocated."),
    efficiencyHeadline("Memory used, 24 h", "memory", "Peak memory, of that allocated, weighted by run time."),
    efficiencyHeadline("Time limit used, 24 h", "time", "Run time, of that requested. Tight limits help backfill."),
    headline({
      title: "Unused CPU-hours, 24 h",
      description: `Allocated and not used. ${LAST_DAY}`,
      width: 4,
      unit: "locale",
      query: unusedCpuHours(""),
    }),
    headline({
      title: "Unused GiB-hours, 24 h",
      description: `Memory allocated above each job's peak. ${LAST_DAY}`,
      width: 4,
      unit: "locale",
      query: unusedGibHours(""),
    }),
    headline({ title: "Jobs, 24 h", description: LAST_DAY, width: 4, unit: "locale", query: recentJobs("") }),
    dataAge("accounting", 5),
    listing({
      title: "Who leaves most unused, 24 h, all partitions",
      description: "Click a name for that user's view. __other__ pools users who are not named.",
      width: 24,
      labels: ["user"],
      columns: [
        { name: "Unused CPU-hours", unit: "locale", query: unusedCpuHours("user") },
        { name: "Unused GiB-hours", unit: "locale", query: unusedGibHours("user") },
        percentage("CPU", ofUser("cpu")),
        percentage("Memory", ofUser("memory")),
        percentage("Time limit", ofUser("time")),
        { name: "Jobs", unit: "locale", query: recentJobs("user") },
      ],
    }),
    graph({
      title: "Efficiency over time",
      description: "Each point covers the jobs that ended in the 24 hours before it, in all partitions.",
      width: 9,
      unit: "percentunit",
      queries: { "{{resource}}": efficiency("resource") },
    }),
    graph({
      title: "Jobs ended per hour",
      description: "By how they ended. Each run of a requeued job counts.",
      width: 9,
      unit: "short",
      queries: {
        "{{state}}": `3600 * ${perSecond("accounting", "state", "slurm_finished_jobs_total", PARTITION, USER)}`,
      },
      stacked: true,
      colours: END_STATES,
    }),
    listing({
      title: "How jobs ended",
      description: "Jobs that ended in the time range.",
      width: 6,
      labels: ["state"],
      columns: [
        {
          name: "Jobs",
          unit: "locale",
          query: `round(${inRange("state", "slurm_finished_jobs_total", PARTITION, USER)}) > 0`,
        },
      ],
      colours: { state: END_STATES },
    }),
  ],
  rows: {
    "In the time range": [
      breakdown("By user", "user"),
      breakdown("By account", "account"),
      breakdown("By partition", "partition"),
    ],
    "Now, in all partitions": [
      listing({
        title: "Jobs and fair share",
        description: "What each user holds and waits for. A fair-share factor near 0 means a low priority.",
        width: 24,
        labels: ["user", "account"],
        columns: [
          { name: "CPUs", unit: "locale", query: queue.sum("user, account", "slurm_user_active_cpus", USER) },
          { name: "GPUs", unit: "locale", query: queue.sum("user, account", "slurm_user_active_gpus", USER) },
          { name: "Active jobs", unit: "locale", query: queue.sum("user, account", "slurm_user_active_jobs", USER) },
          { name: "Pending jobs", unit: "locale", query: queue.sum("user, account", "slurm_user_pending_jobs", USER) },
          {
            name: "Fair-share factor",
            unit: "short",
            query: new Gauges("fairshare").sum("user, account", "slurm_fairshare_user_factor", USER),
          },
        ],
      }),
    ],
  },
});
