//! How much of the whole cluster each account's shares stand for.

use crate::slurm::sshare::Association;

/// Each association's part of the cluster, from 0 to 1.
///
/// Slurm's `NormShares` is this only with the classic algorithm. With Fair Tree, it is a part of
/// the parent's.
pub fn parts_of_cluster(tree: &[Association]) -> Vec<f64> {
    let weight = |one: &Association, below: f64| one.shares.map_or(below, f64::from);
    let mut below = vec![0.0; tree.len()];
    for (place, one) in tree.iter().enumerate().rev() {
        if let Some(parent) = one.parent {
            below[parent] += weight(one, below[place]);
        }
    }
    let mut parts = Vec::with_capacity(tree.len());
    for (place, one) in tree.iter().enumerate() {
        parts.push(match one.parent {
            None => 1.0,
            Some(parent) if below[parent] == 0.0 => 0.0,
            Some(parent) => parts[parent] * weight(one, below[place]) / below[parent],
        });
    }
    parts
}
