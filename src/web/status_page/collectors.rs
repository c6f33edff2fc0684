//! Each collector's health, age and last error.

use jiff::Timestamp;

use super::text::{count, escaped, short_span, span};
use crate::cache::Health;

fn badge(tone: &str, words: &str) -> String {
    format!(r#"<span class="badge {tone}">{words}</span>"#)
}

fn is_unwell(health: &Health) -> bool {
    health.error.is_some() || health.is_expired
}

/// All the collectors in a few words.
pub fn verdict(collectors: &[Health]) -> String {
    match collectors.iter().filter(|health| is_unwell(health)).count() {
        0 if collectors.iter().any(|health| health.polls == 0) => badge("info", "Starting"),
        0 => badge("good", "All collectors healthy"),
        1 => badge("bad", "1 collector failing"),
        failing => badge("bad", &format!("{failing} collectors failing")),
    }
}

pub fn render(collectors: &[Health], now: Timestamp) -> String {
    let rows: String = collectors.iter().map(|health| rows(health, now)).collect();
    format!(
        r#"<section id="collectors"><h2>Collectors</h2><table>
<thead><tr><th>Name</th><th class="wide">Runs</th><th>State</th><th>Last success</th>
<th class="wide">Every</th><th class="wide">Took</th><th class="wide">Series</th></tr></thead>
{rows}</table></section>"#
    )
}

fn rows(health: &Health, now: Timestamp) -> String {
    let state = match health {
        _ if health.is_expired => badge("bad", "Expired"),
        _ if health.error.is_some() => badge("bad", "Failing"),
        _ if health.polls == 0 => badge("info", "Starting"),
        _ => badge("good", "Healthy"),
    };
    let age = health.last_success.map_or("never".into(), |time| {
        format!("{} ago", span(now.duration_since(time).as_secs()))
    });
    let took = match health.polls {
        0 => "–".into(),
        _ => short_span(health.duration),
    };
    let (name, command) = (health.id.name(), health.id.about().command);
    let (every, series) = (short_span(health.interval), count(health.series as u64));
    let remarks = remarks(health);
    format!(
        r#"<tbody id="{name}"><tr><th>{name}</th><td class="wide"><code>{command}</code></td><td>{state}</td><td>{age}</td><td class="wide">{every}</td><td class="wide">{took}</td><td class="wide">{series}</td></tr>{remarks}</tbody>
"#
    )
}

fn remarks(health: &Health) -> String {
    let remark = |tone: &str, text: &str| {
        let text = escaped(text);
        format!(r#"<tr><td colspan="7"><p class="notice {tone}">{text}</p></td></tr>"#)
    };
    let mut html = String::new();
    if let Some(error) = &health.error {
        html += &remark("bad", error);
    } else if health.is_expired {
        html += &remark("bad", "Its poll is still waiting for Slurm.");
    }
    if health.is_state_saved == Some(false) {
        html += &remark("warn", "Its state cannot be saved. The log says why.");
    }
    if health.skipped_rows > 0 {
        let rows = count(health.skipped_rows);
        html += &remark("warn", &format!("Unreadable rows skipped so far: {rows}."));
    }
    html
}
