// Query fragments that stay right with several exporters on one cluster and with overlapping partitions.

export type Collector =
  "scheduler" | "queue" | "nodes" | "partitions" | "fairshare" | "licenses" | "reservations" | "accounting";

export const PARTITION = 'partition=~"$partition"';
export const USER = 'user=~"$user"';
const LAST_SUCCESS = "slurm_exporter_poll_last_success_timestamp_seconds";

/** A metric of the chosen cluster's exporters. */
export function series(metric: string, ...matchers: string[]): string {
  return `${metric}{${['cluster="$cluster"', 'job=~"$job"', 'instance=~"$instance"', ...matchers].join(", ")}}`;
}

export function lastSuccess(collector: Collector): string {
  return series(LAST_SUCCESS, `collector="${collector}"`);
}

function grouped(operator: string, labels: string, inner: string): string {
  return labels ? `${operator} by (${labels}) (${inner})` : `${operator}(${inner})`;
}

export const sum = (labels: string, inner: string): string => grouped("sum", labels, inner);
export const max = (labels: string, inner: string): string => grouped("max", labels, inner);

/**
 * The cluster's own figure for All, else the picked partition's or user's. The cluster's series lack the
 * picker's label, so only All (`.*`) matches them. All matches the parts too, whose label sets must not leak in.
 */
export function wholeOrPart(picker: string, whole: string, part: string, query: (metric: string) => string): string {
  return `(${query(whole)} or (${query(part)} unless on () ${series(whole, picker)}))`;
}

/** Queries on the gauges of one collector, all from the exporter that polled last, so that parts add up. */
export class Gauges {
  constructor(private readonly collector: Collector) {}

  latest(metric: string, ...matchers: string[]): string {
    return `${series(metric, ...matchers)} and on (job, instance) topk(1, ${lastSuccess(this.collector)})`;
  }

  sum(labels: string, metric: string, ...matchers: string[]): string {
    return sum(labels, this.latest(metric, ...matchers));
  }

  /** The chosen partition's figure. For All, a sum over partitions would count a shared job or node twice. */
  chosen(labels: string, whole: string, perPartition: string, ...matchers: string[]): string {
    return wholeOrPart(PARTITION, whole, perPartition, (metric) => this.sum(labels, metric, PARTITION, ...matchers));
  }
}

/** Each exporter counts the same events, so take the one that saw most. */
function ofOneExporter(labels: string, inner: string): string {
  return max(labels, sum(labels ? `job, instance, ${labels}` : "job, instance", inner));
}

/** A counter's rate. It has a gap while polls fail, where the frozen counter would read zero. */
export function perSecond(collector: Collector, labels: string, metric: string, ...matchers: string[]): string {
  const polling = `${series("slurm_exporter_poll_success", `collector="${collector}"`)} == 1`;
  return ofOneExporter(
    labels,
    `rate(${series(metric, ...matchers)}[$__rate_interval]) and on (job, instance) ${polling}`,
  );
}

export function lastHour(labels: string, metric: string, ...matchers: string[]): string {
  return ofOneExporter(labels, `increase(${series(metric, ...matchers)}[1h])`);
}

export function inRange(labels: string, metric: string, ...matchers: string[]): string {
  return ofOneExporter(labels, `increase(${series(metric, ...matchers)}[$__range])`);
}

/** Absent, not NaN, when there is nothing to divide by. */
export function ratio(part: string, whole: string): string {
  return `${part} / (${whole} > 0)`;
}

/** The series that were largest over the whole time range, so that a graph's legend stays short. */
export function busiest(count: number, label: string, graph: string, metric: string): string {
  const totals = max(label, `increase(${series(metric)}[$__range] @ end())`);
  return `${graph} and on (${label}) topk(${count}, ${totals})`;
}
