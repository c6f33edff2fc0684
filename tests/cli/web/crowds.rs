//! Clients that are idle, slow or greedy.

use std::fs;
use std::io::{Read, Write};
use std::process::Command;

use super::{demo, sent, with_large_response};
use crate::support::{Cluster, Server};

const REQUEST: &str = "GET /metrics HTTP/1.1\r\n\r\n";

fn sockets(server: &Server) -> usize {
    let entries = fs::read_dir(format!("/proc/{}/fd", server.pid())).unwrap();
    let targets = entries.filter_map(|entry| fs::read_link(entry.ok()?.path()).ok());
    let is_socket = |target: &std::path::PathBuf| target.to_string_lossy().starts_with("socket:");
    targets.filter(is_socket).count()
}

fn resident_kib(server: &Server) -> u64 {
    let status = fs::read_to_string(format!("/proc/{}/status", server.pid())).unwrap();
    let (_, rest) = status.split_once("RssAnon:").unwrap();
    rest.split_whitespace().next().unwrap().parse().unwrap()
}

#[test]
fn a_crowd_neither_blocks_a_scrape_nor_takes_more_than_its_share() {
    let cluster = Cluster::default();
    let server = Server::ready(&mut with_large_response(&cluster));
    let (sockets_before, memory_before) = (sockets(&server), resident_kib(&server));
    let greedy = REQUEST.repeat(200);
    let kinds = ["", "GET /metrics HTTP/1.1\r\nHost: un", REQUEST, &greedy];
    let mut crowd = Vec::new();
    for _ in 0..5 {
        crowd.extend(kinds.repeat(25).iter().map(|kind| sent(&server, kind)));
        server.metrics().assert(&[("slurm_pending_jobs", 900.0)]);
        assert!(sockets(&server) <= sockets_before + 256 + 1);
    }
    // A copy of the response for each connection that waits for one would take over 128 MiB.
    let growth = resident_kib(&server).saturating_sub(memory_before);
    assert!(growth < 16 << 10, "it grew by {growth} KiB");
}

#[test]
fn a_low_limit_on_descriptors_leaves_most_of_them_to_the_collectors() {
    let mut command = Command::new("/bin/sh");
    command
        .env_clear()
        .args(["-c", r#"ulimit -n 128 && exec "$@""#, "sh"]);
    let server = Server::ready(command.arg(demo().get_program()).arg("--demo"));
    let before = sockets(&server);
    let _crowd: Vec<_> = (0..200).map(|_| sent(&server, "")).collect();
    assert_eq!(server.request("GET /metrics", "").status, 200);
    assert!(sockets(&server) <= before + 32);
    assert!(!server.log().contains("cannot accept"));
}

#[test]
fn headers_are_bounded() {
    let server = Server::start(&mut demo());
    let status_with = |bytes| {
        let cookie = "x".repeat(bytes);
        let mut stream = sent(
            &server,
            &format!("GET / HTTP/1.1\r\nCookie: {cookie}\r\n\r\n"),
        );
        let mut start = [0; 12];
        stream.read_exact(&mut start).unwrap();
        start
    };
    assert_eq!(&status_with(30 << 10), b"HTTP/1.1 200");
    assert_eq!(&status_with(33 << 10), b"HTTP/1.1 431");
}

#[test]
fn a_request_that_never_ends_is_cut_off() {
    let server = Server::start(&mut demo());
    let mut stream = sent(&server, "GET /metrics HTTP/1.1\r\nX-Slow: ");
    crate::support::eventually("the connection to close", || stream.write_all(b"x").err());
}
