//! The licences, from `scontrol show licenses`.

use anyhow::Result;

use super::listing::{only, required};
use super::value::wrapped_u32;
use super::{BadRow, Call, Slurm, Target};

/// One licence.
#[derive(Debug, PartialEq)]
pub struct License {
    /// Its name, which for a remote one ends in `@server`.
    pub name: String,
    /// How many tokens there are.
    pub total: u32,
    /// How many of them jobs hold.
    pub used: u32,
    /// How many of them reservations hold.
    pub reserved: u32,
    /// How many a job could still get, which allows for use outside the cluster.
    pub free: Option<u32>,
}

/// Reads every licence.
pub fn read(slurm: &Slurm) -> Result<Vec<License>> {
    let args = ["--local", "--oneliner", "show", "licenses"];
    let call = Call::new(
        "licenses",
        Target::Unlocked,
        "scontrol",
        &args,
        |line, aliases| {
            let Some((name, counts)) = split(line) else {
                return String::new();
            };
            let name = match name.split_once('@') {
                Some((name, server)) => format!("{name}@{}", aliases.host(server)),
                None => name.to_owned(),
            };
            let counts = only(counts, &["Total=", "Used=", "Free=", "Reserved="]);
            format!("LicenseName={name} {counts}")
        },
    );
    let mut licenses = Vec::new();
    slurm.ask(&call)?.each_line(|line| {
        if !line.starts_with("No licenses") {
            licenses.push(parse(line)?);
        }
        Ok(())
    })?;
    Ok(licenses)
}

/// The name, which can hold spaces, and the rest.
fn split(line: &str) -> Option<(&str, &str)> {
    let line = line.strip_prefix("LicenseName=")?;
    Some(line.split_at(line.rfind(" Total=")?))
}

fn parse(line: &str) -> Result<License, BadRow> {
    let (name, counts) = split(line).ok_or_else(|| BadRow::not_a("licence", line))?;
    let count = |key| wrapped_u32(required(counts, key)?);
    Ok(License {
        name: name.to_owned(),
        total: count("Total=")?,
        used: count("Used=")?,
        reserved: count("Reserved=")?,
        free: count("Free=").ok(),
    })
}
