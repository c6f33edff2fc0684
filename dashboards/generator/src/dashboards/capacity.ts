import { CLASSES, NODE_STATES, RESOURCE_STATES } from "../colours.js";
import { layOut, partitionPicker } from "../layout.js";
import { dataAge, graph, headline, listing, type Panel, type Unit } from "../panels.js";
import { Gauges, max, PARTITION, ratio } from "../promql.js";

/** A resource's metric for the whole cluster, and for each partition. */
type Family = [whole: string, perPartition: string];

const NODES: Family = ["slurm_cluster_nodes", "slurm_partition_nodes_by_state"];
const CPUS: Family = ["slurm_cluster_cpus", "slurm_partition_cpus_by_state"];
const GPUS: Family = ["slurm_cluster_gpus", "slurm_partition_gpus_by_state"];
const MEMORY: Family = ["slurm_cluster_memory_bytes", "slurm_partition_memory_bytes"];
const [ALLOCATED, IDLE] = ['state="allocated"', 'state="idle"'];
const FAILED = 'state=~"down|not_responding|drained"';

const nodes = new Gauges("nodes");
const reservations = new Gauges("reservations");
const licenses = new Gauges("licenses");

const inPartitions = ([, metric]: Family, ...matchers: string[]): string =>
  nodes.sum("partition", metric, PARTITION, ...matchers);
const readyFor = (metric: string): string => new Gauges("queue").sum("partition", metric, PARTITION, 'class="ready"');

function allocated(resource: string, family: Family): Panel {
  return headline({
    title: `${resource} allocated`,
    description: "As a part of all, including what is on unavailable nodes.",
    width: 4,
    unit: "percentunit",
    query: ratio(nodes.chosen("", ...family, ALLOCATED), nodes.chosen("", ...family)),
  });
}

function byState(title: string, unit: Unit, family: Family): Panel {
  return graph({
    title,
    description: "What is free on a node that can take no job is unavailable, not idle.",
    width: 8,
    unit,
    queries: { "{{state}}": nodes.chosen("state", ...family) },
    stacked: true,
    colours: RESOURCE_STATES,
  });
}

const reservation = (metric: string): string => reservations.sum("reservation", metric);

export default layOut({
  name: "Capacity",
  question: "How full is the machine, what is free, and what is broken?",
  from: "now-7d",
  pickers: [partitionPicker("slurm_partition_nodes_by_state")],
  firstScreen: [
    allocated("CPUs", CPUS),
    allocated("GPUs", GPUS),
    allocated("Memory", MEMORY),
    headline({
      title: "Idle CPUs",
      description: "Not allocated, on nodes that can take jobs.",
      width: 3,
      unit: "locale",
      query: nodes.chosen("", ...CPUS, IDLE),
    }),
    headline({
      title: "Nodes",
      description: "Each node once, however many partitions it is in.",
      width: 3,
      unit: "locale",
      query: nodes.chosen("", ...NODES, 'state!="future"'),
    }),
    headline({
      title: "Failed nodes",
      description: "Down, drained or not responding.",
      width: 3,
      unit: "locale",
      query: nodes.chosen("", ...NODES, FAILED),
      levels: ["green", [1, NODE_STATES.down]],
    }),
    dataAge("nodes", 2),
    byState("CPUs", "short", CPUS),
    byState("GPUs", "short", GPUS),
    graph({
      title: "Nodes by state",
      description: "Each node is in exactly one state. planned nodes are being saved for a job by backfill.",
      width: 8,
      unit: "short",
      queries: { "{{state}}": `${nodes.chosen("state", ...NODES)} > 0` },
      stacked: true,
      colours: NODE_STATES,
    }),
    listing({
      title: "Supply and demand",
      description: "Wanted is what ready jobs ask for. A node or job counts in every partition that it belongs to.",
      width: 14,
      labels: ["partition"],
      columns: [
        { name: "CPUs", unit: "locale", query: inPartitions(CPUS) },
        { name: "Allocated", unit: "percentunit", query: ratio(inPartitions(CPUS, ALLOCATED), inPartitions(CPUS)) },
        { name: "Idle CPUs", unit: "locale", query: inPartitions(CPUS, IDLE) },
        {
          name: "CPUs wanted",
          unit: "locale",
          query: readyFor("slurm_partition_pending_cpus"),
          levels: ["text", [1, CLASSES.ready]],
        },
        { name: "Idle GPUs", unit: "locale", query: inPartitions(GPUS, IDLE) },
        {
          name: "GPUs wanted",
          unit: "locale",
          query: readyFor("slurm_partition_pending_gpus"),
          levels: ["text", [1, CLASSES.ready]],
        },
        { name: "Failed nodes", unit: "locale", query: inPartitions(NODES, FAILED), levels: ["text", [1, "red"]] },
      ],
    }),
    listing({
      title: "Unavailable nodes, all partitions",
      description: "With the reason that Slurm has for each. In a large outage, the exporter lists only some.",
      width: 10,
      labels: ["node", "state", "reason"],
      columns: [
        {
          name: "For",
          unit: "s",
          // A node that has just stopped responding has no time yet.
          query:
            `${max("node, state, reason", nodes.latest("slurm_node_unavailable_info"))} * on (node) group_left () ` +
            `(time() - ${nodes.sum("node", "slurm_node_unavailable_since_timestamp_seconds")} ` +
            `or NaN * ${nodes.sum("node", "slurm_node_unavailable_info")})`,
        },
      ],
      colours: { state: NODE_STATES },
    }),
  ],
  rows: {
    Resources: [
      byState("Memory", "bytes", MEMORY),
      graph({
        title: "Stranded CPUs and GPUs",
        description: "Idle, but of no use to a job, because their node has run out of memory or CPUs.",
        width: 8,
        unit: "short",
        queries: {
          CPUs: nodes.chosen("", "slurm_cluster_stranded_cpus", "slurm_partition_stranded_cpus"),
          GPUs: nodes.chosen("", "slurm_cluster_stranded_gpus", "slurm_partition_stranded_gpus"),
        },
      }),
      listing({
        title: "GPUs by model",
        description: "By the type in gres.conf.",
        width: 8,
        labels: ["model"],
        columns: [
          { name: "Total", unit: "locale", query: nodes.chosen("model", ...GPUS) },
          { name: "Allocated", unit: "locale", query: nodes.chosen("model", ...GPUS, ALLOCATED) },
          { name: "Idle", unit: "locale", query: nodes.chosen("model", ...GPUS, IDLE) },
        ],
      }),
    ],
    "Reservations and licences, in all partitions": [
      listing({
        title: "Reservations",
        description: "Present and future.",
        width: 14,
        labels: ["reservation"],
        columns: [
          { name: "Nodes", unit: "locale", query: reservation("slurm_reservation_size_nodes") },
          {
            name: "Start",
            unit: "dateTimeAsLocal",
            query: `1000 * ${reservation("slurm_reservation_start_timestamp_seconds")}`,
          },
          {
            name: "End",
            unit: "dateTimeAsLocal",
            query: `1000 * ${reservation("slurm_reservation_end_timestamp_seconds")}`,
          },
        ],
      }),
      listing({
        title: "Licences",
        description: "Tokens that Slurm manages.",
        width: 10,
        labels: ["license"],
        columns: [
          { name: "Used", unit: "locale", query: licenses.sum("license", "slurm_license_used_tokens") },
          { name: "Total", unit: "locale", query: licenses.sum("license", "slurm_license_tokens") },
        ],
      }),
    ],
  },
});
