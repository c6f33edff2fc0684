//! Why a job waits: whose move it is, and whether Slurm counts it as eligible.

use std::sync::LazyLock;

use foldhash::HashMap;

use crate::slurm::UnixTime;

/// Whose move it is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Class {
    /// It waits for free nodes or priority alone. This is the backlog.
    Ready,
    /// A QOS or association limit stops it, and time will clear that.
    Limit,
    /// It waits for a partition, reservation, named node, licence or burst buffer.
    Unavailable,
    /// Someone holds it.
    Held,
    /// It waits for another job.
    Dependency,
    /// Its begin time has not come.
    BeginTime,
    /// Its array may run no more tasks at once.
    Throttled,
    /// It cannot run until someone changes it.
    Never,
    /// Its reason is new to this version, or Slurm has given no verdict yet.
    Unknown,
}

impl Class {
    /// Every class.
    pub const ALL: [Self; 9] = [
        Self::Ready,
        Self::Limit,
        Self::Unavailable,
        Self::Held,
        Self::Dependency,
        Self::BeginTime,
        Self::Throttled,
        Self::Never,
        Self::Unknown,
    ];

    /// Its label value.
    pub fn name(self) -> &'static str {
        match self {
            Self::Ready => "ready",
            Self::Limit => "limit",
            Self::Unavailable => "unavailable",
            Self::Held => "held",
            Self::Dependency => "dependency",
            Self::BeginTime => "begin_time",
            Self::Throttled => "throttled",
            Self::Never => "never",
            Self::Unknown => "unknown",
        }
    }

    /// The values that [`Verdict::is_eligible`] can have in this class.
    pub fn eligibilities(self) -> &'static [bool] {
        match self {
            Self::Ready => &[true],
            Self::Held | Self::Dependency | Self::BeginTime | Self::Throttled => &[false],
            Self::Limit | Self::Unavailable | Self::Never | Self::Unknown => &[true, false],
        }
    }
}

/// Why a job waits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Verdict {
    /// Whose move it is.
    pub class: Class,
    /// Slurm's own notion: not held, no unmet dependency or throttle, and its begin time has passed.
    pub is_eligible: bool,
}

static CLASSES: LazyLock<HashMap<&str, Class>> = LazyLock::new(|| {
    let lines = include_str!("reasons.txt")
        .lines()
        .filter(|line| !line.starts_with('#'));
    let mut classes = HashMap::default();
    // A waiting job that still shows why its last run ended has no verdict, as with `None`.
    let mut class = Class::Ready;
    for word in lines.flat_map(str::split_whitespace) {
        if let Some(heading) = word.strip_suffix(':') {
            let named = Class::ALL.into_iter().find(|class| class.name() == heading);
            class = named.unwrap_or(Class::Ready);
        } else {
            classes.insert(word, class);
        }
    }
    classes
});

/// Whether this version knows a reason code.
pub fn is_known(code: &str) -> bool {
    CLASSES.contains_key(code)
}

/// Judges a waiting job. Slurm updates a reason lazily, so the priority and eligible time overrule it.
pub fn judge(code: &str, priority: u32, eligible_at: Option<UnixTime>, now: UnixTime) -> Verdict {
    let ineligible = |class| Verdict {
        class,
        is_eligible: false,
    };
    let stated = CLASSES.get(code).copied().unwrap_or(Class::Unknown);
    let has_begun = eligible_at.is_some_and(|time| time <= now);
    match (stated, code) {
        // Slurm holds a job that it finds impossible, but nobody is going to release it.
        (Class::Never, _) if priority == 0 => ineligible(Class::Never),
        _ if priority == 0 => ineligible(Class::Held),
        (Class::Dependency | Class::Throttled, _)
        | (_, "DependencyNeverSatisfied" | "InvalidAccount" | "InvalidQOS" | "Cleaning") => {
            ineligible(stated)
        }
        (Class::Never, _) => Verdict {
            class: Class::Never,
            is_eligible: has_begun,
        },
        _ if eligible_at.is_some() && !has_begun => ineligible(Class::BeginTime),
        (Class::Ready | Class::Held | Class::BeginTime, _) if !has_begun => {
            ineligible(Class::Unknown)
        }
        (Class::Ready | Class::Held | Class::BeginTime, _) => Verdict {
            class: Class::Ready,
            is_eligible: true,
        },
        (class, _) => Verdict {
            class,
            is_eligible: has_begun,
        },
    }
}

impl Verdict {
    /// The verdict on an eligible task for which its array's throttle has no place.
    #[must_use]
    pub fn beyond_throttle(self) -> Self {
        Self {
            class: match self.class {
                // A free place would not start these.
                Class::Never | Class::Unavailable => self.class,
                _ => Class::Throttled,
            },
            is_eligible: false,
        }
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const NOW: UnixTime = 1000;
    const PAST: Option<UnixTime> = Some(900);
    const FUTURE: Option<UnixTime> = Some(1100);

    #[test]
    fn priority_and_eligible_time_correct_a_stale_reason() {
        for (code, priority, eligible_at, class, is_eligible) in [
            ("Priority", 5, PAST, Class::Ready, true),
            ("Priority", 0, PAST, Class::Held, false),
            ("Priority", 5, FUTURE, Class::BeginTime, false),
            ("None", 5, None, Class::Unknown, false),
            ("None", 5, Some(NOW), Class::Ready, true),
            ("BeginTime", 5, PAST, Class::Ready, true),
            ("JobHeldUser", 0, FUTURE, Class::Held, false),
            ("JobHeldUser", 5, PAST, Class::Ready, true),
            ("Dependency", 5, FUTURE, Class::Dependency, false),
            ("DependencyNeverSatisfied", 5, PAST, Class::Never, false),
            ("BadConstraints", 0, PAST, Class::Never, false),
            ("PartitionTimeLimit", 5, PAST, Class::Never, true),
            ("QOSMaxGRESPerJob", 5, PAST, Class::Never, true),
            ("QOSMaxGRESPerUser", 5, PAST, Class::Limit, true),
            ("Reservation", 5, None, Class::Unavailable, false),
            ("Cleaning", 5, PAST, Class::BeginTime, false),
            ("NodeDown", 5, PAST, Class::Ready, true),
            ("SomethingNew", 5, PAST, Class::Unknown, true),
        ] {
            let verdict = judge(code, priority, eligible_at, NOW);
            assert_eq!(
                verdict,
                Verdict { class, is_eligible },
                "{code} {priority} {eligible_at:?}"
            );
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn every_verdict_has_a_series_that_is_always_there(
            priority in 0_u32..2, eligible_at in prop::option::of(999_i64..1002)
        ) {
            for code in CLASSES.keys().chain(&["SomethingNew"]) {
                let verdict = judge(code, priority, eligible_at, NOW);
                prop_assert!(verdict.class.eligibilities().contains(&verdict.is_eligible));
            }
        }
    }
}
