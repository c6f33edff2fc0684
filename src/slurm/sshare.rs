//! The tree of accounts and users with their fair share, from `sshare`.

use anyhow::Result;

use super::aliases::Aliases;
use super::value::{number, wrapped_u32};
use super::{BadRow, Call, Slurm, Target};

/// `sshare` has no choice of separator, so the names, which could hold one, come last.
const FORMAT: &str = "--format=RawShares,NormShares,RawUsage,FairShare,LevelFS,User,Account";

/// An account, or a user in an account.
#[derive(Debug, Default, PartialEq)]
pub struct Association {
    /// The account's name.
    pub account: String,
    /// The user's name, unless this is the account itself.
    pub user: Option<String>,
    /// The place of the account above it, which is always earlier. The root has none.
    pub parent: Option<usize>,
    /// Its shares. `None` stands for `parent`: those below it compete one level up.
    pub shares: Option<u32>,
    /// Its decayed usage, with that of everything below it.
    pub usage: f64,
    /// Its fair-share factor, where Slurm prints one.
    pub factor: Option<f64>,
    /// Its `LevelFS`. That is infinite without usage, and always zero but with Fair Tree.
    pub level: Option<f64>,
}

/// Reads the whole tree. It is empty where the priority plugin works out no fair share.
pub fn read(slurm: &Slurm) -> Result<Vec<Association>> {
    let args = ["--all", "--noheader", "--parsable2", FORMAT];
    let call = Call::new("sshare", Target::Controller, "sshare", &args, scrub).large();
    let mut tree = Vec::new();
    // The accounts from the root to the last one read. Each level is indented by one more space.
    let mut path = Vec::new();
    let mut is_worked_out = false;
    slurm.ask(&call)?.each_line(|line| {
        let [shares, normalised, usage, factor, level, user, indented] =
            split(line).ok_or_else(|| BadRow::not_a("row", line))?;
        let account = indented.trim_start_matches(' ');
        let depth = indented.len() - account.len();
        if depth > path.len() {
            return Err(BadRow::not_a("place in the tree", line));
        }
        let parent = path[..depth].last().copied();
        if user.is_empty() {
            path.truncate(depth);
        }
        let association = Association {
            account: account.to_owned(),
            user: (!user.is_empty()).then(|| user.to_owned()),
            parent,
            shares: match shares {
                "" | "parent" => None,
                _ => Some(wrapped_u32(shares)?),
            },
            usage: number::<u64>(usage)? as f64,
            factor: optional(factor)?,
            level: optional(level)?,
        };
        if user.is_empty() {
            path.push(tree.len());
        }
        is_worked_out |= !normalised.is_empty();
        tree.push(association);
        Ok(())
    })?;
    Ok(if is_worked_out { tree } else { Vec::new() })
}

fn split(line: &str) -> Option<[&str; 7]> {
    line.splitn(7, '|').collect::<Vec<_>>().try_into().ok()
}

fn optional(text: &str) -> Result<Option<f64>, BadRow> {
    (!text.is_empty()).then(|| number(text)).transpose()
}

fn scrub(line: &str, aliases: &mut Aliases) -> String {
    let Some([numbers @ .., user, indented]) = split(line) else {
        return String::new();
    };
    let account = indented.trim_start_matches(' ');
    let indent = &indented[..indented.len() - account.len()];
    let (user, account) = (aliases.user(user), aliases.account(account));
    format!("{}|{user}|{indent}{account}", numbers.join("|"))
}
