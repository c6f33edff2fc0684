//! The HTTP server.

mod authority;
mod configuration;
mod crowds;
mod listening;
mod routes;
mod secured;

use std::io::Write;
use std::net::TcpStream;
use std::process::Command;
use std::time::Duration;

use crate::queue::{READY, Row, table};
use crate::support::{Cluster, NOW, Server, exporter, only};

fn demo() -> Command {
    let mut command = exporter();
    command.arg("--demo");
    command
}

/// A command whose metrics are several times larger than a connection's buffers.
fn with_large_response(cluster: &Cluster) -> Command {
    let names: Vec<_> = (0..900).map(|number| format!("{number:060}")).collect();
    let rows = names.iter().map(|partition| Row { partition, ..READY });
    cluster.answer("squeue", table(NOW, &rows.collect::<Vec<_>>(), 0));
    let mut command = cluster.replayed("serve");
    command.args(only(&["config", "queue"]));
    command
}

/// A connection on which `request` has been sent. Reading fails rather than hangs.
fn sent(server: &Server, request: &str) -> TcpStream {
    let mut stream = TcpStream::connect(&server.address).unwrap();
    let patience = Some(Duration::from_secs(60));
    stream.set_read_timeout(patience).unwrap();
    stream.write_all(request.as_bytes()).unwrap();
    stream
}
