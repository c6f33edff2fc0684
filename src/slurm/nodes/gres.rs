//! A node's generic resources, such as `gpu:a100:4(S:0-1),shard:a100:3(2/8,1/8,0/8,0/8)`.

use crate::slurm::value::{amount, unless_null};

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
        let count = |text: &str| Some(u64::from(amount(&text.to_uppercase()).ok()? as u32));
        let (model, count) = match (parts.next(), parts.next()) {
            (Some(model), Some(text)) => (model, count(text)?),
            (Some(text), None) => count(text).map_or((text, 1), |count| ("", count)),
            (None, _) => ("", 1),
        };
        let is_per_gpu = detail.starts_with(char::is_numeric) && detail.contains('/');
        let touched = detail.split(',').filter(|gpu| !gpu.starts_with("0/"));
        Some(Self {
            kind,
            model: unless_null(model).to_owned(),
            count,
            gpus_touched: is_per_gpu.then(|| touched.count() as u64),
        })
    }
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
        let touched = |list| Gres::parse_list(list)[0].gpus_touched;
        assert_eq!(touched("shard:a100:11(10/16,0/16,1/16)"), Some(2));
        assert_eq!(touched("shard:a100:0(IDX:N/A)"), None);
        assert_eq!(touched("shard:3"), None);
    }
}
