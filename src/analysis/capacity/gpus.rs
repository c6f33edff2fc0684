//! A node's GPUs by model. A GPU goes to one job whole or to several in shares, never both.

use std::ops::AddAssign;

use super::Split;
use crate::slurm::nodes::{Gres, GresKind, Node, Stock};

/// The GPUs of one model.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Gpus {
    /// Whole GPUs. One with a share in use is allocated.
    pub whole: Split,
    /// The idle ones that have no CPU or memory to go with them.
    pub stranded: u64,
    /// Their shards. Those of a GPU that a job holds whole are unavailable.
    pub shards: Split,
    /// Whether shards are in use that Slurm does not count, which leaves their split unknown.
    pub has_uncounted_shards: bool,
}

impl AddAssign for Gpus {
    fn add_assign(&mut self, other: Self) {
        self.whole += other.whole;
        self.stranded += other.stranded;
        self.shards += other.shards;
        self.has_uncounted_shards |= other.has_uncounted_shards;
    }
}

/// One kind of resource, of one model.
struct Pool<'a> {
    model: &'a str,
    stock: Stock,
}

pub(super) fn by_model(node: &Node, takes_jobs: bool, is_full: bool) -> Vec<(&str, Gpus)> {
    let mut gpus = pools(node, GresKind::Gpu);
    let mut shards = pools(node, GresKind::Shard);
    for Pool { model, stock } in &mut shards {
        let (held, all) = beneath(&gpus, model);
        stock.withheld = (stock.total * held).checked_div(all).unwrap_or(0);
    }
    for kind in [GresKind::Shard, GresKind::Mps] {
        let shares = pools(node, kind);
        for used in of_kind(&node.gres_used, kind) {
            // Where Slurm does not say, these are the fewest GPUs that could hold the shares.
            let fewest = || {
                let (_, all_gpus) = beneath(&gpus, &used.model);
                let (_, all_shares) = beneath(&shares, &used.model);
                (used.count * all_gpus).div_ceil(all_shares.max(1))
            };
            let touched = used.gpus_touched.unwrap_or_else(fewest);
            allocate(&mut gpus, &used.model, touched);
        }
    }
    let whole = gpus.into_iter().map(|Pool { model, stock }| {
        let whole = Split::of(stock, takes_jobs);
        let gpus = Gpus {
            whole,
            stranded: if is_full { whole.idle } else { 0 },
            ..Gpus::default()
        };
        (model, gpus)
    });
    let shards = shards.into_iter().map(|Pool { model, stock }| {
        let gpus = Gpus {
            shards: Split::of(stock, takes_jobs),
            has_uncounted_shards: of_kind(&node.gres_used, GresKind::Shard).any(Gres::lacks_count),
            ..Gpus::default()
        };
        (model, gpus)
    });
    whole.chain(shards).collect()
}

fn of_kind(list: &[Gres], kind: GresKind) -> impl Iterator<Item = &Gres> {
    list.iter().filter(move |gres| gres.kind == kind)
}

fn pools(node: &Node, kind: GresKind) -> Vec<Pool<'_>> {
    let mut pools: Vec<_> = of_kind(&node.gres, kind)
        .map(|gres| Pool {
            model: &gres.model,
            stock: Stock {
                total: gres.count,
                ..Stock::default()
            },
        })
        .collect();
    for used in of_kind(&node.gres_used, kind) {
        allocate(&mut pools, &used.model, used.count);
    }
    pools
}

/// Selects the pools of a model, or all if none has it: slurm.conf and gres.conf need not both name it.
fn matching<'m>(pools: &[Pool], model: &'m str) -> impl Fn(&Pool) -> bool + use<'m> {
    let is_named = pools.iter().any(|pool| pool.model == model);
    move |pool| !is_named || pool.model == model
}

/// How many of a model are allocated, and how many there are.
fn beneath(pools: &[Pool], model: &str) -> (u64, u64) {
    let is_match = matching(pools, model);
    let stocks = pools.iter().filter(|pool| is_match(pool));
    let (allocated, total) = stocks.fold((0, 0), |(allocated, total), Pool { stock, .. }| {
        (allocated + stock.allocated, total + stock.total)
    });
    // Bounded like any one count, so that a product of two cannot overflow.
    let most = u64::from(u32::MAX);
    (allocated.min(most), total.min(most))
}

fn allocate(pools: &mut [Pool], model: &str, mut count: u64) {
    let is_match = matching(pools, model);
    for Pool { stock, .. } in pools.iter_mut().filter(|pool| is_match(pool)) {
        let taken = count.min(stock.total - stock.allocated);
        stock.allocated += taken;
        count -= taken;
    }
}
