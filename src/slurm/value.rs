//! The kinds of value that several clients print.

use std::borrow::Cow;
use std::str::FromStr;

use super::BadRow;

/// Seconds since 1970.
pub type UnixTime = i64;

pub(super) const NOBODY_UID: u32 = 65534;

/// This host's time.
pub fn wall_clock() -> UnixTime {
    jiff::Timestamp::now().as_second()
}

/// Parses a number.
pub fn number<T: FromStr>(text: &str) -> Result<T, BadRow> {
    text.parse().map_err(|_| BadRow::not_a("number", text))
}

/// Parses a 32-bit number that Slurm may print as negative once it passes 2³¹.
pub fn wrapped_u32(text: &str) -> Result<u32, BadRow> {
    number(text).or_else(|_| number::<i32>(text).map(i32::cast_unsigned))
}

/// Parses a time that may be unset.
pub fn time(text: &str) -> Result<Option<UnixTime>, BadRow> {
    match text {
        "N/A" | "Unknown" | "None" | "NONE" | "0" | "" => Ok(None),
        // Slurm's own fields end in 2106, and a bounded time keeps every sum of times in range.
        _ => match text.parse::<u32>() {
            Ok(time) => Ok(Some(time.into())),
            Err(_) => Err(BadRow::not_a("time", text)),
        },
    }
}

/// The text, or nothing where Slurm printed its word for an unset one.
pub fn unless_null(text: &str) -> &str {
    if text == "(null)" { "" } else { text }
}

/// A user's name, or the uid where this host has no name for it.
/// Older clients print `nobody` for every such user.
pub fn user_name(name: &str, uid: u32) -> Cow<'_, str> {
    if name.is_empty() || (name == "nobody" && uid != NOBODY_UID) {
        uid.to_string().into()
    } else {
        name.into()
    }
}

/// The text with each control character replaced, so that it cannot steer a terminal.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(char::is_control) {
        text.replace(char::is_control, "\u{fffd}").into()
    } else {
        text.into()
    }
}

/// Parses an amount such as `4000M`, `1.50G` or `512`, whose suffix is a power of 1024.
pub fn amount(text: &str) -> Result<f64, BadRow> {
    let power = text
        .bytes()
        .last()
        .and_then(|unit| b"KMGTP".iter().position(|&u| u == unit));
    let (digits, scale) = match power {
        Some(power) => (&text[..text.len() - 1], 1024_f64.powi(power as i32 + 1)),
        None => (text, 1.0),
    };
    match digits.parse::<f64>() {
        Ok(value) if (0.0..=u64::MAX as f64).contains(&value) => Ok(value * scale),
        _ => Err(BadRow::not_a("amount", text)),
    }
}

/// The entries of a list of trackable resources, such as `cpu=4,mem=2G`.
pub fn tres_entries(list: &str) -> impl Iterator<Item = (&str, &str)> {
    list.split(',').filter_map(|entry| entry.split_once('='))
}

/// What a job asks for or holds.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Resources {
    /// CPUs, as Slurm counts them.
    pub cpus: f64,
    /// GPUs of all models.
    pub gpus: f64,
    /// Memory on all its nodes.
    pub memory_bytes: f64,
}

impl Resources {
    /// Parses a list of trackable resources. What it does not name is zero.
    pub fn parse(list: &str) -> Result<Self, BadRow> {
        let mut found = Self::default();
        let (mut all_gpus, mut typed_gpus) = (None, 0.0);
        for (name, value) in tres_entries(list).filter(|(_, value)| *value != "NONE") {
            match name {
                "cpu" => found.cpus = amount(value)?,
                "mem" => found.memory_bytes = amount(value)?.round(),
                "gres/gpu" => all_gpus = Some(amount(value)?),
                _ if name.starts_with("gres/gpu:") => typed_gpus += amount(value)?,
                _ => {}
            }
        }
        // The plain entry already includes the typed ones.
        found.gpus = all_gpus.unwrap_or(typed_gpus);
        Ok(found)
    }

    /// Adds `times` lots of `other`.
    pub fn add(&mut self, other: Self, times: f64) {
        self.cpus += other.cpus * times;
        self.gpus += other.gpus * times;
        self.memory_bytes += other.memory_bytes * times;
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn gpus_count_once_however_they_are_listed() {
        for list in [
            "cpu=1,gres/gpu=3",
            "gres/gpu:a100=2,gres/gpu=3,gres/gpu:v100=1",
            "gres/gpu:a100=2,gres/gpu:v100=1,gres/gpumem=40G,gres/gpuutil=90,gres/shard=8",
        ] {
            assert_eq!(Resources::parse(list).unwrap().gpus, 3.0, "{list}");
        }
    }

    #[test]
    fn nameless_users_stay_apart() {
        assert_eq!(user_name("nobody", 7001), "7001");
        assert_eq!(user_name("nobody", 65534), "nobody");
        assert_eq!(wrapped_u32("-2"), Ok(u32::MAX - 1));
    }

    #[test]
    fn impossible_amounts_are_refused() {
        for text in ["", "M", "-1", "NaN", "inf", "1e99", "4X"] {
            assert!(amount(text).is_err(), "{text}");
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn amounts_scale_by_1024(quarters in 0_u32..1_000_000, power in 0_usize..6) {
            let value = f64::from(quarters) / 4.0;
            let text = format!("{value:.2}{}", ["", "K", "M", "G", "T", "P"][power]);
            prop_assert_eq!(amount(&text), Ok(value * (1_u64 << (10 * power)) as f64));
        }
    }
}
