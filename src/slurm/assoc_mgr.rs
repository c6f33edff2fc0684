//! Who the controller takes our account for, from `scontrol show assoc_mgr`.

use anyhow::{Context, Result};

use super::config::name_and_uid;
use super::{Call, Slurm, Target};

/// The uid that the controller's host has for our account's name.
pub fn own_uid(slurm: &Slurm) -> Result<u32> {
    let filter = format!(
        "users={}",
        slurm.identity().name.context("our account has no name")?
    );
    let args = [
        "--local",
        "--oneliner",
        "show",
        "assoc_mgr",
        "flags=users",
        &filter,
    ];
    let call = Call::new(
        "own-uid",
        Target::Controller,
        "scontrol",
        &args,
        |line, aliases| {
            parse(line).map_or_else(String::new, |(name, uid)| {
                format!("UserName={}({})", aliases.user(name), aliases.uid(uid))
            })
        },
    );
    let mut found = None;
    slurm.ask(&call)?.each_line(|line| {
        found = found.or(parse(line).map(|(_, uid)| uid));
        Ok(())
    })?;
    found.context("the controller does not list our account")
}

fn parse(line: &str) -> Option<(&str, u32)> {
    name_and_uid(line.strip_prefix("UserName=")?.split(' ').next()?)
}
