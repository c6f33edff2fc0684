//! Fair share, for every account in the tree and for its users.

use std::collections::BTreeMap;
use std::sync::Arc;

use anyhow::Result;

use super::families::Families;
use super::labels::{OTHER, People, Shortlist};
use super::site::Site;
use super::{Collector, Reading};
use crate::analysis::capacity::parts_of_cluster;
use crate::slurm::Slurm;
use crate::slurm::config::Private;
use crate::slurm::sshare::{self, Association};

/// The series that this collector may have for each of `--users.max`. Accounts get what users leave.
const SERIES_PER_USER: usize = 8;
const SERIES_PER_ACCOUNT: usize = 3;

// An account's figures include those of the accounts below it, so none of them can be pooled.
super::metric::metrics! {
    SHARES = Score "slurm_fairshare_account_shares_ratio" [account, parent] "The part of the whole cluster that the account's shares stand for.";
    USAGE = Score "slurm_fairshare_account_usage_ratio" [account, parent] "The account's part of the whole cluster's decayed usage, with the accounts below it.";
    FACTOR = Score "slurm_fairshare_account_factor" [account, parent] "The account's fair-share factor, from 0 to 1. Only with the classic algorithm, where sshare prints it.";
    LEVEL = Score "slurm_fairshare_account_level" [account, parent] "Fair Tree's LevelFS: under 1 if the account has used more than its share among its siblings. Absent without usage.";
    USER_FACTOR = Score "slurm_fairshare_user_factor" [user, account] "The fair-share factor, from 0 to 1, of the user's jobs in the account.";
    USER_USAGE = Gauge "slurm_fairshare_user_usage_ratio" [user, account] "The user's part, in the account, of the whole cluster's decayed usage.";
}

pub struct Fairshare(pub Arc<Site>);

impl Collector for Fairshare {
    fn poll(&mut self, slurm: &Slurm) -> Result<Reading> {
        let site = &self.0;
        let mut out = Families::default();
        if site.known_config().is_some_and(|it| !it.has_accounting) {
            return Ok(out.into());
        }
        let tree = site.if_visible(slurm, Private::Usage, || sshare::read(slurm))?;
        // Usage is a whole number, so this changes only a total of zero.
        let all_usage = tree.first().map_or(0.0, |root| root.usage).max(1.0);
        let max_users = site.options.max_users;
        let series = describe_users(&mut out, &tree, all_usage, max_users);
        let room = max_users
            .saturating_mul(SERIES_PER_USER)
            .saturating_sub(series);
        describe_accounts(&mut out, &tree, all_usage, room / SERIES_PER_ACCOUNT);
        Ok(out.into())
    }
}

/// Returns the most series that this can have made.
fn describe_users(
    out: &mut Families,
    tree: &[Association],
    all_usage: f64,
    max_users: usize,
) -> usize {
    let users = tree
        .iter()
        .filter_map(|one| Some(([one.user.as_deref()?, &*one.account], one)));
    let activity = users.clone().map(|(names, one)| (names, one.usage));
    let people = People::of(activity, max_users);
    // A user can have an association for each partition. The factor is that of the most used.
    let mut by_labels = BTreeMap::new();
    for (names, one) in users {
        let (usage, most_used) = by_labels.entry(people.labels(names)).or_insert((0.0, one));
        *usage += one.usage;
        if one.usage > most_used.usage {
            *most_used = one;
        }
    }
    let mut series = by_labels.len();
    for (labels, (usage, one)) in by_labels {
        out.add(&USER_USAGE, labels, usage / all_usage);
        if !labels.contains(&OTHER) {
            out.add_known(&USER_FACTOR, labels, one.factor.filter(|it| it.is_finite()));
            series += 1;
        }
    }
    series
}

/// Leaves out the root, which is the whole cluster.
fn describe_accounts(out: &mut Families, tree: &[Association], all_usage: f64, most: usize) {
    let parts = parts_of_cluster(tree);
    let is_fair_tree = tree.iter().any(|one| one.level > Some(0.0));
    let accounts = tree
        .iter()
        .enumerate()
        .filter(|(_, one)| one.user.is_none())
        .filter_map(|(place, one)| Some((place, one, one.parent?)));
    // No account outweighs its parent or comes before it, so what is kept is a tree too.
    let weights = accounts
        .clone()
        .map(|(place, one, _)| (place, one.usage + parts[place]));
    let kept = Shortlist::of(weights, most);
    for (place, one, parent) in accounts {
        let is_kept = kept.contains(&place);
        if !is_kept && !kept.contains(&parent) && tree[parent].parent.is_some() {
            continue;
        }
        let name = if is_kept { &one.account } else { OTHER };
        let labels = [name, &tree[parent].account];
        out.add(&SHARES, labels, parts[place]);
        out.add(&USAGE, labels, one.usage / all_usage);
        if is_kept {
            out.add_known(&FACTOR, labels, one.factor.filter(|it| it.is_finite()));
            let level = one.level.filter(|it| is_fair_tree && it.is_finite());
            out.add_known(&LEVEL, labels, level);
        }
    }
}
