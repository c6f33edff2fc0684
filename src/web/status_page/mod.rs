//! The page at `/`: the queue and the exporter's health at a glance. It has no script, loads
//! nothing, and names no user.

mod backlog;
mod collectors;
mod text;
mod words;

use std::sync::LazyLock;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use jiff::Timestamp;
use ring::digest::{SHA256, digest};

use crate::cache::Status;
use crate::collectors::CollectorId;
use text::{escaped, span};

const STYLE: &str = include_str!("style.css");
const LOGO: &str = "<svg xmlns='http://www.w3.org/2000/svg' viewBox='0 0 16 16' aria-hidden='true'>\
    <rect y='1' width='16' height='4' rx='1' fill='rgb(230,159,0)'/>\
    <rect y='6' width='11' height='4' rx='1' fill='rgb(86,180,233)'/>\
    <rect y='11' width='6' height='4' rx='1' fill='rgb(0,158,115)'/></svg>";

/// The `Content-Security-Policy`, which allows the page's own style sheet and icon alone.
pub static POLICY: LazyLock<String> = LazyLock::new(|| {
    let style = BASE64_STANDARD.encode(digest(&SHA256, STYLE.as_bytes()));
    format!(
        "default-src 'none'; style-src 'sha256-{style}'; img-src data:; base-uri 'none'; \
         form-action 'none'; frame-ancestors 'none'"
    )
});

/// The whole page. Its links are relative, so that it works behind a proxy.
pub fn render(status: &Status, now: Timestamp) -> String {
    let (cluster, release) = match &status.config {
        Some(config) => (
            escaped(&config.cluster),
            format!("Slurm {}", escaped(&config.version)),
        ),
        None => ("Slurm".into(), String::new()),
    };
    let icon = BASE64_STANDARD.encode(LOGO);
    let verdict = collectors::verdict(&status.collectors);
    let notices = notices(status, now);
    let queue = status.backlog.as_deref().map(backlog::render);
    let queue = queue.unwrap_or_default();
    let collectors = collectors::render(&status.collectors, now);
    let version = env!("CARGO_PKG_VERSION");
    format!(
        r#"<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="refresh" content="60">
<title>{cluster} · slurm-exporter</title>
<link rel="icon" href="data:image/svg+xml;base64,{icon}">
<style>{STYLE}</style>
</head>
<body>
<header>{LOGO}<h1>{cluster}</h1><span class="muted">{release}</span>
<nav>{verdict}<a href="metrics">Metrics</a></nav></header>
<main>
{notices}{queue}{collectors}
</main>
<footer>slurm-exporter {version} · Served from a cache: this page asks Slurm nothing.</footer>
</body>
</html>
"#
    )
}

/// What a reader must know before trusting the numbers.
fn notices(status: &Status, now: Timestamp) -> String {
    let notice = |tone: &str, lead: &str, rest: &str| {
        format!(r#"<p class="notice {tone}"><strong>{lead}</strong> {rest}</p>"#)
    };
    let mut html = String::new();
    if status.is_replay {
        html += &notice(
            "info",
            "This is a recording,",
            "not a live cluster: the exporter runs with <code>--demo</code> or <code>--replay</code>.",
        );
    }
    let Some(queue) = (status.collectors.iter()).find(|health| health.id == CollectorId::Queue)
    else {
        return html + &notice("info", "No queue is shown.", "Its collector is off.");
    };
    let age = (queue.last_success).map(|time| span(now.duration_since(time).as_secs()));
    html + &match (age, &queue.error) {
        (Some(age), _) if queue.is_expired => notice(
            "bad",
            "The queue's numbers have expired.",
            &format!("It was last read {age} ago, so they are no longer shown."),
        ),
        (Some(age), Some(_)) => notice(
            "warn",
            "These numbers are not current.",
            &format!("The last poll failed, so they are from {age} ago."),
        ),
        (Some(_), None) => String::new(),
        (None, Some(_)) => notice("bad", "The queue cannot be read.", "The cause is below."),
        (None, None) => notice("info", "The queue is being read.", "Reload in a moment."),
    }
}
