//! The sums over a set of nodes: the cluster, a partition or one node.

use std::collections::BTreeMap;

use crate::analysis::capacity::{Capacity, Gpus, NodeState, Split};
use crate::collectors::labels::Shortlist;

/// The model of GPUs that have no `Type`. Prometheus would drop an empty label.
const UNTYPED: &str = "untyped";

#[derive(Default)]
pub struct Totals<'a> {
    nodes: [u64; NodeState::NAMES.len()],
    cpus: Split,
    memory_mib: Split,
    stranded_cpus: u64,
    gpus: BTreeMap<&'a str, Gpus>,
}

/// What a sum counts, with its state and then its model.
pub enum Line<'a> {
    Nodes(&'a str),
    Cpus(&'a str),
    Memory(&'a str),
    Gpus(&'a str, &'a str),
    Shards(&'a str, &'a str),
    StrandedCpus,
    StrandedGpus(&'a str),
}

impl<'a> Totals<'a> {
    pub fn add(&mut self, node: &Capacity, models: &Shortlist<&'a str>) {
        self.nodes[node.state as usize] += 1;
        self.cpus += node.cpus;
        self.memory_mib += node.memory_mib;
        self.stranded_cpus += node.stranded_cpus;
        for &(model, gpus) in &node.gpus {
            *self.gpus.entry(models.label(model)).or_default() += gpus;
        }
    }

    /// Every sum, zero or not, with memory in bytes.
    pub fn lines(&self) -> Vec<(Line<'a>, f64)> {
        let mut lines = vec![(Line::StrandedCpus, self.stranded_cpus as f64)];
        let nodes = NodeState::NAMES.into_iter().zip(self.nodes);
        lines.extend(nodes.map(|(state, count)| (Line::Nodes(state), count as f64)));
        lines.extend(parts(self.cpus, Line::Cpus));
        let memory = parts(self.memory_mib, Line::Memory);
        lines.extend(memory.map(|(line, mib)| (line, mib * f64::from(1 << 20))));
        for (&model, gpus) in &self.gpus {
            let model = if model.is_empty() { UNTYPED } else { model };
            if gpus.whole != Split::default() {
                lines.extend(parts(gpus.whole, |state| Line::Gpus(state, model)));
                lines.push((Line::StrandedGpus(model), gpus.stranded as f64));
            }
            if gpus.shards != Split::default() && !gpus.has_uncounted_shards {
                lines.extend(parts(gpus.shards, |state| Line::Shards(state, model)));
            }
        }
        lines
    }
}

fn parts<'a>(split: Split, line: impl Fn(&'a str) -> Line<'a>) -> [(Line<'a>, f64); 3] {
    split
        .parts()
        .map(|(state, count)| (line(state), count as f64))
}
