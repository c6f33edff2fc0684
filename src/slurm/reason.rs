//! A job's reason: Slurm's code for it, found even where free text stands in its place.

/// The code given to text that has none.
pub const OTHER: &str = "Other";

/// How free text begins, and the code that it replaces. The first match counts.
const FREE_TEXT: [(&str, &str); 25] = [
    ("Nodes required for job are DOWN", "Resources"),
    ("Required nodes lack available resources", "Resources"),
    ("Required nodes do not fit topology", "Resources"),
    ("No suitable topology unit found", "Resources"),
    ("Insufficient resources in topology unit", "Resources"),
    ("Weight-based selection could not satisfy", "Resources"),
    ("Exceeded maximum node limit during topology", "Resources"),
    ("No available nodes in topology", "Resources"),
    ("ReqNodeNotAvail, ", "ReqNodeNotAvail"),
    ("launch failed requeued held", "JobHeldUser"),
    ("launch failure limit exceeded", "JobHoldMaxRequeue"),
    ("user env retrieval failed", "JobHeldUser"),
    ("job requeued in ", "JobHeldUser"),
    ("License request ", "JobHeldAdmin"),
    ("Job's QOS not ", "QOSNotAllowed"),
    ("Job's account not ", "AccountNotAllowed"),
    ("uid ", "AccountNotAllowed"),
    ("burst_buffer/lua: JobHeldAdmin", "JobHeldAdmin"),
    ("burst_buffer/", "BurstBufferOperation"),
    ("Could not find burst buffer", "BurstBufferOperation"),
    ("Error managing persistent burst", "BurstBufferOperation"),
    ("Burst buffer ", "BurstBufferOperation"),
    ("RaisedSignal:", "RaisedSignal"),
    ("Job is at or exceeds QOS", "QOSResourceLimit"),
    (
        "Job is at or exceeds association",
        "AssociationResourceLimit",
    ),
];

fn is_code(text: &str) -> bool {
    text.len() <= 48
        && text.starts_with(|first: char| first.is_ascii_uppercase())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric())
}

/// `scontrol` prints underscores where `squeue` prints spaces.
fn is_same_text(printed: Option<&str>, known: &str) -> bool {
    let is_same = |(seen, wanted)| seen == wanted || (seen, wanted) == (b'_', b' ');
    printed.is_some_and(|printed| printed.bytes().zip(known.bytes()).all(is_same))
}

/// An array's own reason, without the codes that `squeue` appends for tasks folded into its row.
pub fn without_folded(mut text: &str) -> &str {
    while let Some((own, _)) = text.rsplit_once(',').filter(|(_, last)| is_code(last)) {
        text = own;
    }
    text
}

/// The code for a reason.
pub fn code(text: &str) -> &str {
    let text = without_folded(text);
    if is_code(text) {
        return text;
    }
    let starts = |start: &str| is_same_text(text.get(..start.len()), start);
    let ends = |end: &str| {
        let tail = text.len().checked_sub(end.len());
        is_same_text(tail.and_then(|at| text.get(at..)), end)
    };
    match FREE_TEXT.iter().find(|(start, _)| starts(start)) {
        Some((_, code)) => code,
        None if ends(" is invalid") => "ReservationInvalid",
        None if starts("Reservation ") && ends(" was deleted") => "ReservationDeleted",
        None => OTHER,
    }
}

/// A reason that reads the same, without the node lists, uids and accounts of free text.
pub(super) fn without_names(text: &str) -> String {
    let own = without_folded(text);
    if is_code(own) {
        return text.to_owned();
    }
    // What looks like a folded code after free text could be a host's name.
    let folded = if own == text { "" } else { ",Other" };
    format!("{}{folded}", code(own))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn free_text_becomes_its_code_as_squeue_or_scontrol_prints_it() {
        for (text, expected) in [
            ("Priority,JobHeldAdmin", "Priority"),
            (
                "Nodes required for job are DOWN, DRAINED or reserved,JobHeldUser",
                "Resources",
            ),
            (
                "ReqNodeNotAvail, UnavailableNodes:a[1-4],Big7",
                "ReqNodeNotAvail",
            ),
            (
                "uid 7001 not in group permitted to use this partition (p)",
                "AccountNotAllowed",
            ),
            ("Reservation a_1 was deleted", "ReservationDeleted"),
            ("Reservation a_1 is invalid", "ReservationInvalid"),
            (
                "burst_buffer/lua: \"no\"\n9|PENDING",
                "BurstBufferOperation",
            ),
            ("something new", OTHER),
            ("217", OTHER),
        ] {
            assert_eq!(code(text), expected);
            assert_eq!(code(&text.replace(' ', "_")), expected);
        }
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn any_text_gives_a_short_code_that_survives_recording(text in "(?s).{0,80}|[A-Za-z, ]{0,20}") {
            prop_assert!(is_code(code(&text)));
            let recorded = without_names(&text);
            prop_assert_eq!(code(&recorded), code(&text));
        }
    }
}
