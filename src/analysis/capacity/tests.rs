use proptest::prelude::*;

use super::*;
use crate::slurm::nodes::{Gres, Status};

fn stock((total, withheld, allocated): (u64, u64, u64)) -> Stock {
    Stock {
        total,
        withheld,
        allocated,
    }
}

fn node(state: &str, gres: &str, gres_used: &str) -> Node {
    Node {
        status: Status::parse(state),
        cpus: stock((8, 0, 2)),
        memory_mib: stock((64_000, 0, 1000)),
        gres: Gres::parse_list(gres),
        gres_used: Gres::parse_list(gres_used),
        ..Node::default()
    }
}

fn counts(split: Split) -> [u64; 3] {
    split.parts().map(|(_, count)| count)
}

fn all_gpus(node: &Node) -> Gpus {
    let mut sum = Gpus::default();
    for (_, gpus) in Capacity::of(node).gpus {
        sum += gpus;
    }
    sum
}

#[test]
fn each_state_follows_from_the_flags_and_decides_what_is_idle() {
    for (status, state, has_idle_cpus) in [
        ("IDLE", "idle", true),
        ("IDLE+CLOUD+A_LATER_FLAG", "idle", true),
        ("MIXED+PLANNED", "mixed", true),
        ("IDLE+COMPLETING", "mixed", true),
        ("MIXED+REBOOT_REQUESTED", "mixed", true),
        ("MIXED+RESERVED", "mixed", false),
        ("MIXED+MAINTENANCE+RESERVED", "mixed", false),
        ("ALLOCATED+COMPLETING", "allocated", true),
        ("IDLE+PLANNED", "planned", true),
        ("IDLE+RESERVED", "reserved", false),
        ("IDLE+BLOCKED", "reserved", false),
        ("IDLE+MAINTENANCE+RESERVED", "maintenance", false),
        ("DOWN+DRAIN+MAINTENANCE", "maintenance", false),
        ("MIXED+DRAIN", "draining", false),
        ("ALLOCATED+FAIL", "draining", false),
        ("IDLE+COMPLETING+DRAIN", "draining", false),
        ("MIXED+DRAIN+REBOOT_REQUESTED", "draining", false),
        ("IDLE+DRAIN", "drained", false),
        ("IDLE+DRAIN+INVALID_REG", "drained", false),
        ("DOWN+DRAIN+NOT_RESPONDING", "drained", false),
        ("IDLE+CLOUD+DRAIN+POWERED_DOWN", "drained", false),
        ("DOWN+NOT_RESPONDING", "down", false),
        ("DOWN+CLOUD+POWERED_DOWN", "down", false),
        ("DOWN+REBOOT_REQUESTED", "down", false),
        ("IDLE+NOT_RESPONDING", "not_responding", false),
        ("MIXED+DRAIN+NOT_RESPONDING", "not_responding", false),
        ("DOWN+DRAIN+REBOOT_ISSUED", "rebooting", false),
        ("IDLE+DRAIN+REBOOT_REQUESTED", "rebooting", false),
        ("IDLE+POWERED_DOWN+NOT_RESPONDING", "powered_down", false),
        ("MIXED+NOT_RESPONDING+POWERING_UP", "powering_up", false),
        ("IDLE+POWERING_DOWN", "powering_down", false),
        ("IDLE+DRAIN+POWER_DOWN", "powering_down", false),
        ("FUTURE+DYNAMIC_FUTURE", "future", false),
        ("UNKNOWN", "unknown", false),
        ("A_LATER_STATE", "unknown", false),
    ] {
        let node = node(status, "", "");
        let capacity = Capacity::of(&node);
        let found = (capacity.state.name(), capacity.cpus.idle > 0);
        assert_eq!(found, (state, has_idle_cpus), "{status}");
    }
}

#[test]
fn only_a_node_that_jobs_have_filled_strands_anything() {
    for (cpus, memory, stranded) in [
        ((8, 0, 2), (64_000, 0, 1000), (0, 0)),
        ((8, 0, 8), (64_000, 0, 1000), (0, 4)),
        ((8, 2, 6), (64_000, 0, 1000), (0, 4)),
        ((8, 0, 2), (64_000, 0, 63_900), (6, 4)),
        ((8, 1, 2), (64_000, 4000, 60_000), (5, 4)),
        ((8, 0, 2), (64_000, 0, 63_000), (0, 0)),
        // Slurm's default, where memory is not scheduled.
        ((8, 0, 2), (1, 0, 0), (0, 0)),
    ] {
        let node = Node {
            cpus: stock(cpus),
            memory_mib: stock(memory),
            ..node("MIXED", "gpu:4", "gpu:0")
        };
        let found = (Capacity::of(&node).stranded_cpus, all_gpus(&node).stranded);
        assert_eq!(found, stranded, "{cpus:?} {memory:?}");
    }
}

#[test]
fn a_gpu_is_never_idle_both_whole_and_in_shards() {
    let shared = "gpu:a100:4,shard:a100:16";
    for (gres, used, whole, shards) in [
        ("gpu:4", "gpu:a100:1(IDX:0)", [1, 3, 0], [0, 0, 0]),
        ("gpu:a:1,gpu:b:3", "gpu:2", [2, 2, 0], [0, 0, 0]),
        (shared, "gpu:a100:1,shard:a100:0", [1, 3, 0], [0, 12, 4]),
        (
            shared,
            "gpu:a100:1,shard:a100:2(0/4,1/4,1/4,0/4)",
            [3, 1, 0],
            [2, 10, 4],
        ),
        (shared, "gpu:a100:0,shard:5", [2, 2, 0], [5, 11, 0]),
        ("gpu:t4:2,mps:200", "gpu:t4:0,mps:50", [1, 1, 0], [0, 0, 0]),
    ] {
        let gpus = all_gpus(&node("MIXED", gres, used));
        let found = (counts(gpus.whole), counts(gpus.shards));
        assert_eq!(found, (whole, shards), "{gres} {used}");
    }
}

proptest! {
    #![proptest_config(crate::testing::seeded())]

    #[test]
    fn the_parts_add_up_to_the_total(
        status in "(IDLE|MIXED|ALLOCATED|DOWN|UNKNOWN)(\\+(DRAIN|RESERVED|PLANNED|COMPLETING)){0,2}",
        cpus in (0_u64..64, 0_u64..8, 0_u64..70),
        memory in (0_u64..900, 0_u64..90, 0_u64..999),
        [a, b, shards] in [0_u64..9, 0_u64..9, 0_u64..99],
        used in "((gpu|shard|mps)(:a|:b|:c)?:[0-9],){0,4}",
    ) {
        let gres = format!("gpu:a:{a},gpu:b:{b},shard:{shards}");
        let node = Node { cpus: stock(cpus), memory_mib: stock(memory), ..node(&status, &gres, &used) };
        let (capacity, gpus) = (Capacity::of(&node), all_gpus(&node));
        let totals = [capacity.cpus, capacity.memory_mib, gpus.whole, gpus.shards]
            .map(|split| counts(split).iter().sum::<u64>());
        prop_assert_eq!(totals, [cpus.0, memory.0, a + b, shards]);
        prop_assert!(capacity.cpus.idle <= cpus.0.saturating_sub(cpus.1));
        prop_assert!(capacity.stranded_cpus <= capacity.cpus.idle && gpus.stranded <= gpus.whole.idle);
    }
}
