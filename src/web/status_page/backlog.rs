//! The queue: its totals, the classes, the top reasons, and the oldest ready waits.

use std::cmp::Reverse;

use super::text::{count, escaped, span};
use super::words;
use crate::analysis::waiting::Class;
use crate::collectors::labels::OTHER;
use crate::collectors::queue::Backlog;

const TOP_REASONS: usize = 6;
const TOP_PARTITIONS: usize = 6;
/// How many more partitions unfold on a click.
const FOLDED_PARTITIONS: usize = 100;
/// The least part of the bar, in percent, that a class with any jobs is drawn with.
const SLIVER: f64 = 1.0;

/// One partition's ready jobs.
struct Wait<'a> {
    partition: &'a str,
    jobs: u64,
    seconds: i64,
}

pub fn render(backlog: &Backlog) -> String {
    let mut waits: Vec<_> = (backlog.ready.iter())
        .map(|(partition, &(jobs, since))| Wait {
            partition: match partition.as_str() {
                OTHER => "Other partitions",
                name => name,
            },
            jobs,
            seconds: (backlog.time - since).max(0),
        })
        .collect();
    waits.sort_by_key(|wait| Reverse(wait.seconds));
    [
        totals(backlog, waits.first()),
        classes(backlog),
        reasons(backlog),
        oldest(&waits),
    ]
    .join("\n")
}

fn jobs_in(backlog: &Backlog, class: Class) -> u64 {
    backlog.by_class.get(&class).copied().unwrap_or(0)
}

fn totals(backlog: &Backlog, longest: Option<&Wait>) -> String {
    let tile = |title: &str, value: &str, note: &str| {
        format!(r#"<div><dt>{title}</dt><dd class="figure">{value}</dd><dd>{note}</dd></div>"#)
    };
    let eligible = format!("{} of them eligible", count(backlog.eligible));
    let (wait, place) = match longest {
        Some(wait) => (
            span(wait.seconds),
            format!("in {}", escaped(wait.partition)),
        ),
        None => ("–".into(), "no job is ready".into()),
    };
    let ready = count(jobs_in(backlog, Class::Ready));
    let tiles = [
        tile("Ready jobs", &ready, "the real backlog"),
        tile(
            "Pending jobs",
            &count(backlog.by_class.values().sum()),
            &eligible,
        ),
        tile("Active jobs", &count(backlog.active), "holding resources"),
        tile("Oldest ready wait", &wait, &place),
    ];
    format!(r#"<dl id="totals">{}</dl>"#, tiles.concat())
}

/// Bars are SVG, whose sizes are attributes: the policy allows no inline style.
fn bar(parts: impl IntoIterator<Item = (Class, f64)>) -> String {
    let mut start = 0.0;
    let rectangles = parts.into_iter().map(|(class, width)| {
        let (name, x) = (class.name(), start);
        start += width;
        format!(r#"<rect class="{name}" x="{x:.2}%" width="{width:.2}%" height="100%"/>"#)
    });
    let rectangles: String = rectangles.collect();
    format!(r#"<svg class="bar" aria-hidden="true">{rectangles}</svg>"#)
}

fn percent(part: f64, whole: f64) -> f64 {
    (100.0 * part / whole.max(1.0)).max(SLIVER)
}

fn classes(backlog: &Backlog) -> String {
    let pending: u64 = backlog.by_class.values().sum();
    let widths: Vec<_> = (backlog.by_class.iter())
        .filter(|&(_, &jobs)| jobs > 0)
        .map(|(&class, &jobs)| (class, percent(jobs as f64, pending as f64)))
        .collect();
    let scale = 100.0 / widths.iter().map(|(_, width)| width).sum::<f64>();
    let bar = bar(widths.iter().map(|&(class, width)| (class, width * scale)));
    let legend = Class::ALL.map(|class| {
        let (name, (title, meaning)) = (class.name(), words::class(class));
        let jobs = jobs_in(backlog, class);
        let (empty, jobs) = (if jobs == 0 { " empty" } else { "" }, count(jobs));
        format!(
            r#"<li class="{name}{empty}"><span>{title}<small>{meaning}</small></span><b>{jobs}</b></li>"#
        )
    });
    let legend = legend.join("\n");
    format!(r#"<section id="classes"><h2>Why jobs wait</h2>{bar}<ul>{legend}</ul></section>"#)
}

fn ranking(id: &str, title: &str, rows: &str, rest: &str) -> String {
    format!(r#"<section id="{id}" class="ranking"><h2>{title}</h2><ol>{rows}</ol>{rest}</section>"#)
}

fn row(label: &str, aside: &str, value: &str, share: (Class, f64)) -> String {
    let bar = bar([share]);
    format!("<li><span>{label} {aside}</span><b>{value}</b>{bar}</li>\n")
}

fn reasons(backlog: &Backlog) -> String {
    let mut ranked: Vec<_> = (backlog.by_reason.iter())
        .filter(|&(_, &jobs)| jobs > 0)
        .collect();
    ranked.sort_by_key(|&(_, jobs)| Reverse(jobs));
    let (top, rest) = ranked.split_at(ranked.len().min(TOP_REASONS));
    let rows = top.iter().map(|&((code, class), &jobs)| {
        row(
            &words::reason(code, *class),
            &format!("<code>{}</code>", escaped(code)),
            &count(jobs),
            (*class, percent(jobs as f64, *top[0].1 as f64)),
        )
    });
    let rest = match rest.iter().map(|&(_, jobs)| jobs).sum() {
        _ if top.is_empty() => "<p>No job is pending.</p>".into(),
        0 => String::new(),
        jobs => format!("<p>And {} for other reasons.</p>", count(jobs)),
    };
    ranking("reasons", "Top reasons", &rows.collect::<String>(), &rest)
}

fn oldest(waits: &[Wait]) -> String {
    let rows = |some: &[Wait]| -> String {
        let rows = some.iter().map(|wait| {
            let share = percent(wait.seconds as f64, waits[0].seconds as f64);
            row(
                &escaped(wait.partition),
                &format!("<small>{} ready</small>", count(wait.jobs)),
                &span(wait.seconds),
                (Class::Ready, share),
            )
        });
        rows.collect()
    };
    let (top, rest) = waits.split_at(waits.len().min(TOP_PARTITIONS));
    let folded = &rest[..rest.len().min(FOLDED_PARTITIONS)];
    let rest = match (folded.len(), waits.len()) {
        (_, 0) => "<p>No job is ready.</p>".into(),
        (0, _) => String::new(),
        (next, all) => format!(
            "<details><summary>The next {next} of {all}</summary><ol>{}</ol></details>",
            rows(folded)
        ),
    };
    ranking("waits", "Oldest ready wait by partition", &rows(top), &rest)
}
