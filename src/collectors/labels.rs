//! Which label values are published: the caps on their number, and the privacy of people's names.

use std::hash::Hash;

use foldhash::{HashMap, HashSet};

/// The label value for everything beyond a cap, and for every name that is private.
pub const OTHER: &str = "__other__";
/// The label value for a job that names several partitions or QOS, where it must count once.
pub const MULTIPLE: &str = "__multiple__";
/// The user of a series that is never shown, but keeps the pooled sum of a counter from moving
/// when a user's series comes or goes.
pub const RETIRED: &str = "__retired__";

/// The most partitions, or QOS, that have series of their own.
pub const MAX_PARTITIONS: usize = 1000;

/// Whether people may be named.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Names {
    /// Slurm's setting has not been read, so no family with names is published.
    Withheld,
    /// Slurm hides users from each other, so they are summed under [`OTHER`].
    Pooled,
    /// They are shown.
    Published,
}

/// Whether a label's values name a user or an account.
pub fn is_personal(label: &str) -> bool {
    matches!(label, "user" | "account" | "parent")
}

/// The most active of a label's values.
pub struct Shortlist<K>(HashSet<K>);

impl<K: Copy + Ord + Hash> Shortlist<K> {
    /// Keeps the `max` keys with the greatest total weight. A tie goes to the first by name.
    pub fn of(weights: impl IntoIterator<Item = (K, f64)>, max: usize) -> Self {
        let mut totals = HashMap::<K, f64>::default();
        for (key, weight) in weights {
            *totals.entry(key).or_default() += weight;
        }
        let mut ranked: Vec<_> = totals.into_iter().collect();
        if ranked.len() > max {
            ranked.select_nth_unstable_by(max, |a, b| b.1.total_cmp(&a.1).then(a.0.cmp(&b.0)));
        }
        Self(ranked.into_iter().take(max).map(|(key, _)| key).collect())
    }

    /// Whether a key was kept.
    pub fn contains(&self, key: &K) -> bool {
        self.0.contains(key)
    }
}

impl<'a> Shortlist<&'a str> {
    /// The name if it was kept, or else [`OTHER`].
    pub fn label(&self, name: &str) -> &'a str {
        self.0.get(name).copied().unwrap_or(OTHER)
    }
}

/// The cap on series that have both a user and an account.
pub struct People<'a> {
    users: Shortlist<&'a str>,
    pairs: Shortlist<[&'a str; 2]>,
}

impl<'a> People<'a> {
    /// Keeps the `max_users` most active users, and twice as many pairs of a user and an account.
    pub fn of(
        activity: impl Iterator<Item = ([&'a str; 2], f64)> + Clone,
        max_users: usize,
    ) -> Self {
        let users = Shortlist::of(
            activity.clone().map(|([user, _], weight)| (user, weight)),
            max_users,
        );
        let pairs =
            activity.map(|([user, account], weight)| ([users.label(user), account], weight));
        Self {
            pairs: Shortlist::of(pairs, max_users.saturating_mul(2)),
            users,
        }
    }

    /// The label values for a user and an account.
    pub fn labels(&self, [user, account]: [&'a str; 2]) -> [&'a str; 2] {
        let user = self.users.label(user);
        if self.pairs.contains(&[user, account]) {
            [user, account]
        } else {
            [user, OTHER]
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_most_active_keep_their_names_and_accounts_are_capped_too() {
        let activity = [
            (["ann", "x"], 5.0),
            (["ann", "y"], 1.0),
            (["bob", "x"], 3.0),
            (["cat", "x"], 2.0),
            (["cat", "z"], 1.0),
        ];
        let people = People::of(activity.into_iter(), 1);
        let expected = [
            ["ann", "x"],
            ["ann", OTHER],
            [OTHER, "x"],
            [OTHER, "x"],
            [OTHER, OTHER],
        ];
        assert_eq!(activity.map(|(pair, _)| people.labels(pair)), expected);
    }
}
