//! Nodes by state, and their CPUs, memory and GPUs.

mod totals;

use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::families::Families;
use super::labels::{MAX_PARTITIONS, Shortlist};
use super::site::Site;
use super::{Collector, Reading};
use crate::analysis::capacity::{Capacity, NodeState};
use crate::slurm::Slurm;
use crate::slurm::config::Private;
use crate::slurm::nodes::{self, Node};
use totals::{Line, Totals};

const MAX_MODELS: usize = 50;
const MAX_UNAVAILABLE_NODES: usize = 1000;
const MAX_REASON_CHARS: usize = 100;

super::metric::metrics! {
    NODES = Gauge "slurm_cluster_nodes" [state] "Nodes, each in exactly one state. Those that have failed are down, not_responding or drained.";
    CPUS = Gauge "slurm_cluster_cpus" [state] "CPUs that are allocated, idle or unavailable.";
    MEMORY = Gauge "slurm_cluster_memory_bytes" [state] "Memory that is allocated, idle or unavailable.";
    GPUS = Gauge "slurm_cluster_gpus" [state, model] "GPUs and MIG instances that are allocated, idle or unavailable.";
    SHARDS = Gauge "slurm_cluster_gpu_shards" [state, model] "GPU shards that are allocated, idle or unavailable.";
    STRANDED_CPUS = Gauge "slurm_cluster_stranded_cpus" [] "The idle CPUs whose node has no memory left.";
    STRANDED_GPUS = Gauge "slurm_cluster_stranded_gpus" [model] "The idle GPUs whose node has no CPU or no memory left.";
    PARTITION_NODES = Gauge "slurm_partition_nodes_by_state" [partition, state] "The partition's nodes, each in exactly one state.";
    PARTITION_CPUS = Gauge "slurm_partition_cpus_by_state" [partition, state] "The partition's CPUs that are allocated, idle or unavailable.";
    PARTITION_MEMORY = Gauge "slurm_partition_memory_bytes" [partition, state] "The partition's memory that is allocated, idle or unavailable.";
    PARTITION_GPUS = Gauge "slurm_partition_gpus_by_state" [partition, state, model] "The partition's GPUs that are allocated, idle or unavailable.";
    PARTITION_STRANDED_CPUS = Gauge "slurm_partition_stranded_cpus" [partition] "The partition's idle CPUs whose node has no memory left.";
    PARTITION_STRANDED_GPUS = Gauge "slurm_partition_stranded_gpus" [partition, model] "The partition's idle GPUs whose node has no CPU or no memory left.";
    UNAVAILABLE = Info "slurm_node_unavailable_info" [node, state, reason] "A node that is out of service, and the start of its reason.";
    UNAVAILABLE_SINCE = Gauge "slurm_node_unavailable_since_timestamp_seconds" [node] "When the reason of a node that is out of service was set.";
    UNLISTED = Gauge "slurm_exporter_unlisted_unavailable_nodes" [] "Nodes that are out of service and beyond the cap of slurm_node_unavailable_info.";
    NODE_STATE = Info "slurm_node_state_info" [node, state] "The node's state. Only with --collector.nodes.per-node.";
    NODE_CPUS = Gauge "slurm_node_cpus_by_state" [node, state] "The node's CPUs that are allocated, idle or unavailable. Only with --collector.nodes.per-node.";
    NODE_MEMORY = Gauge "slurm_node_capacity_memory_bytes" [node, state] "The node's memory that is allocated, idle or unavailable. Only with --collector.nodes.per-node.";
    NODE_GPUS = Gauge "slurm_node_gpus_by_state" [node, state, model] "The node's GPUs that are allocated, idle or unavailable. Only with --collector.nodes.per-node.";
}

pub struct Nodes(pub Arc<Site>);

impl Collector for Nodes {
    fn poll(&mut self, slurm: &Slurm) -> Result<Reading> {
        let site = &self.0;
        // scontrol asks for the partitions too.
        let read = || site.if_visible(slurm, Private::Partitions, || nodes::read(slurm));
        let nodes = site.if_visible(slurm, Private::Nodes, read)?;
        let judged: Vec<_> = nodes
            .iter()
            .map(|node| (node, Capacity::of(node)))
            .collect();
        let gres = nodes.iter().flat_map(|node| &node.gres);
        let models = Shortlist::of(gres.map(|gres| (&*gres.model, 1.0)), MAX_MODELS);

        let known = site.known_partitions(slurm);
        let empty = known.iter().flat_map(|known| known.keys());
        let mut partitions: BTreeMap<_, _> =
            empty.map(|name| (&**name, Totals::default())).collect();
        let mut cluster = Totals::default();
        let mut out = Families::default();
        for (node, capacity) in &judged {
            cluster.add(capacity, &models);
            for name in node.partitions.split(',').filter(|name| !name.is_empty()) {
                partitions.entry(name).or_default().add(capacity, &models);
            }
            if site.options.has_per_node_series {
                describe_node(&mut out, &node.name, capacity, &models);
            }
        }
        describe_cluster(&mut out, &cluster);
        for (name, totals) in partitions.iter().take(MAX_PARTITIONS) {
            describe_partition(&mut out, name, totals);
        }
        let states = judged
            .iter()
            .map(|(node, capacity)| (*node, capacity.state));
        describe_unavailable(&mut out, states);
        Ok(out.into())
    }
}

fn describe_cluster(out: &mut Families, totals: &Totals) {
    for (line, value) in totals.lines() {
        match line {
            Line::Nodes(state) => out.add(&NODES, [state], value),
            Line::Cpus(state) => out.add(&CPUS, [state], value),
            Line::Memory(state) => out.add(&MEMORY, [state], value),
            Line::Gpus(state, model) => out.add(&GPUS, [state, model], value),
            Line::Shards(state, model) => out.add(&SHARDS, [state, model], value),
            Line::StrandedCpus => out.add(&STRANDED_CPUS, [], value),
            Line::StrandedGpus(model) => out.add(&STRANDED_GPUS, [model], value),
        }
    }
}

fn describe_partition(out: &mut Families, name: &str, totals: &Totals) {
    for (line, value) in totals.lines() {
        match line {
            Line::Nodes(state) => out.add(&PARTITION_NODES, [name, state], value),
            Line::Cpus(state) => out.add(&PARTITION_CPUS, [name, state], value),
            Line::Memory(state) => out.add(&PARTITION_MEMORY, [name, state], value),
            Line::Gpus(state, model) => out.add(&PARTITION_GPUS, [name, state, model], value),
            Line::StrandedCpus => out.add(&PARTITION_STRANDED_CPUS, [name], value),
            Line::StrandedGpus(model) => out.add(&PARTITION_STRANDED_GPUS, [name, model], value),
            Line::Shards(..) => {}
        }
    }
}

fn describe_node(out: &mut Families, name: &str, capacity: &Capacity, models: &Shortlist<&str>) {
    out.add(&NODE_STATE, [name, capacity.state.name()], 1);
    let mut totals = Totals::default();
    totals.add(capacity, models);
    for (line, value) in totals.lines() {
        match line {
            Line::Cpus(state) => out.add(&NODE_CPUS, [name, state], value),
            Line::Memory(state) => out.add(&NODE_MEMORY, [name, state], value),
            Line::Gpus(state, model) => out.add(&NODE_GPUS, [name, state, model], value),
            _ => {}
        }
    }
}

/// Lists the nodes that have failed or are draining, and any other out of service that has a reason.
fn describe_unavailable<'a>(
    out: &mut Families,
    nodes: impl Iterator<Item = (&'a Node, NodeState)>,
) {
    let mut unavailable: Vec<_> = nodes
        .filter(|&(node, state)| {
            state.is_failure()
                || state == NodeState::Draining
                || !(state.is_in_service() || node.reason.is_empty())
        })
        .collect();
    // Failures go first, and of those the newest, which nobody may know of yet.
    unavailable.sort_by_key(|(node, state)| {
        Reverse((state.is_failure(), node.reason_time.unwrap_or(i64::MAX)))
    });
    for (node, state) in unavailable.iter().take(MAX_UNAVAILABLE_NODES) {
        let reason: String = node.reason.chars().take(MAX_REASON_CHARS).collect();
        out.add(&UNAVAILABLE, [&node.name, state.name(), &reason], 1);
        out.add_known(&UNAVAILABLE_SINCE, [&node.name], node.reason_time);
    }
    let unlisted = unavailable.len().saturating_sub(MAX_UNAVAILABLE_NODES);
    out.add(&UNLISTED, [], unlisted);
}
