//! A node's generic resources, such as `gpu:a100:4(S:0-1),shard:a100:3(2/8,1/8,0/8,0/8)`.

use crate::slurm::value::{amount, tres_entries, unless_null};

pub(super) const SHARD_TRES: &str = "gres/shard";

/// The generic resources that are GPUs or parts of them.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum GresKind {
    /// A whole GPU, or a MIG instance.
    Gpu,
    /// A share of a GPU.
    Shard,
    /// A share of a GPU under NVIDIA's Multi-Process Service.
    Mps,
}

/// One entry of `Gres` or `GresUsed`.
#[derive(Clone, Debug, PartialEq)]
pub struct Gres {
    /// What it counts.
    pub kind: GresKind,
    /// The model or MIG profile, which is empty if none is configured.
    pub model: String,
    /// How many.
    pub count: u64,
    /// For shares in use: how many GPUs they are on, where Slurm says.
    pub gpus_touched: Option<u64>,
}

impl Gres {
    /// Parses a list, passing over other resources.
    pub fn parse_list(list: &str) -> Vec<Self> {
        let mut is_bracketed = false;
        let entries = list.split(|letter| {
            is_bracketed = letter == '(' || (is_bracketed && letter != ')');
            letter == ',' && !is_bracketed
        });
        entries.filter_map(Self::parse).collect()
    }

    /// Whether these are shares in use, and Slurm has not said how many.
    pub fn lacks_count(&self) -> bool {
        self.count == 0 && self.gpus_touched > Some(0)
    }

    /// Parses `GresUsed`. For shards, 22.05 counts there the GPUs that they are on, and has their
    /// own number only in `AllocTRES`, if it tracks them.
    pub(super) fn parse_used(list: &str, allocated_tres: &str) -> Vec<Self> {
        let mut used = Self::parse_list(list);
        let is_lacking = |gres: &Self| gres.kind == GresKind::Shard && gres.lacks_count();
        let models = used.iter().filter(|gres| is_lacking(gres)).count();
        for gres in used.iter_mut().filter(|gres| is_lacking(gres)) {
            let typed = format!("{SHARD_TRES}:{}", gres.model);
            let tracked = tres_entries(allocated_tres)
                .find(|&(name, _)| name == typed || (name == SHARD_TRES && models == 1));
            gres.count = tracked.and_then(|(_, text)| count(text)).unwrap_or(0);
        }
        used
    }

    fn parse(entry: &str) -> Option<Self> {
        let (entry, detail) = entry
            .strip_suffix(')')
            .and_then(|entry| entry.rsplit_once('('))
            .unwrap_or((entry, ""));
        let mut parts = entry.split(':').filter(|&part| part != "no_consume");
        let kind = match parts.next()? {
            "gpu" => GresKind::Gpu,
            "shard" => GresKind::Shard,
            "mps" => GresKind::Mps,
            _ => return None,
        };
        let (model, count) = match (parts.next(), parts.next()) {
            (Some(model), Some(text)) => (model, count(text)?),
            (Some(text), None) => count(text).map_or((text, 1), |count| ("", count)),
            (None, _) => ("", 1),
        };
        let (count, gpus_touched) = match detail.chars().next() {
            _ if kind == GresKind::Gpu => (count, None),
            _ if detail.starts_with("IDX:") => (0, Some(count)),
            Some('0'..='9') => {
                let touched = detail.split(',').filter(|gpu| !gpu.starts_with("0/"));
                (count, Some(touched.count() as u64))
            }
            _ => (count, None),
        };
        Some(Self {
            kind,
            model: unless_null(model).to_owned(),
            count,
            gpus_touched,
        })
    }
}

/// Parses a count such as `4` or `1K`. It is kept to 32 bits, so that no sum can overflow.
fn count(text: &str) -> Option<u64> {
    Some(u64::from(amount(&text.to_uppercase()).ok()? as u32))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn described(list: &str) -> String {
        let describe = |gres: Gres| format!("{:?} {} {};", gres.kind, gres.model, gres.count);
        Gres::parse_list(list).into_iter().map(describe).collect()
    }

    #[test]
    fn every_spelling_gives_its_model_and_count() {
        for (list, expected) in [
            ("(null)", ""),
            ("gpu", "Gpu  1;"),
            ("gpu:4(S:0,2)", "Gpu  4;"),
            ("gpu:k80", "Gpu k80 1;"),
            ("gpu:2080:3", "Gpu 2080 3;"),
            ("gpu:(null):2(IDX:0,3)", "Gpu  2;"),
            ("gpu:t4:no_consume:2", "Gpu t4 2;"),
            ("gpumem:40G,nic:mlx:2,shard:1K", "Shard  1024;"),
            (
                "gpu:1g.5gb:7(S:0),gpu:a100_3g.20gb:2(S:0-1),mps:200",
                "Gpu 1g.5gb 7;Gpu a100_3g.20gb 2;Mps  200;",
            ),
        ] {
            assert_eq!(described(list), expected, "{list}");
        }
    }

    #[test]
    fn shares_say_how_many_gpus_they_are_on() {
        for (list, tres, expected) in [
            ("shard:a:11(10/16,0/16,1/16)", "", (11, Some(2))),
            ("shard:3", "", (3, None)),
            ("shard:a:0(IDX:N/A)", "", (0, Some(0))),
            ("shard:a:2(IDX:1-2)", "cpu=3", (0, Some(2))),
            ("shard:a:2(IDX:1-2)", "cpu=3,gres/shard=5", (5, Some(2))),
            (
                "shard:a:1(IDX:0),shard:b:1(IDX:1)",
                "gres/shard=5,gres/shard:a=2",
                (2, Some(1)),
            ),
        ] {
            let used = &Gres::parse_used(list, tres)[0];
            assert_eq!((used.count, used.gpus_touched), expected, "{list} {tres}");
        }
    }
}
