//! Starting and stopping to listen.

use std::io::Read;
use std::net::{TcpListener, TcpStream};
use std::os::unix::net::UnixDatagram;
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

use super::{demo, sent, with_large_response};
use crate::support::{Cluster, Run, Server, eventually};

fn refusal_of(address: &str) -> Run {
    Run::of(demo().args(["--web.listen-address", address]))
}

#[test]
fn a_port_in_use_is_explained() {
    let occupant = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = occupant.local_addr().unwrap();
    let run = refusal_of(&address.to_string());
    run.failed_with(&format!("cannot listen on {address}: the port is in use"));
    run.failed_with("SckyzO's slurm_exporter also uses 9341");
}

#[test]
fn https_in_an_address_is_never_served_as_plain_http() {
    refusal_of("https://127.0.0.1:0").failed_with("needs a tls_server_config");
}

#[test]
fn a_name_and_a_repeated_address_listen_once() {
    let server = Server::start(demo().arg("--web.listen-address= http://localhost:0/ "));
    assert_eq!(server.request("GET /-/healthy", "").status, 200);
    assert_eq!(
        server
            .log()
            .matches("listening on http://127.0.0.1:")
            .count(),
        1
    );
}

#[test]
fn systemd_is_told_of_the_start_and_the_stop() {
    let dir = tempfile::tempdir().unwrap();
    let path = dir.path().join("notify");
    let socket = UnixDatagram::bind(&path).unwrap();
    socket
        .set_read_timeout(Some(Duration::from_secs(60)))
        .unwrap();
    let message = || {
        let mut bytes = [0; 64];
        let length = socket.recv(&mut bytes).unwrap();
        String::from_utf8_lossy(&bytes[..length]).into_owned()
    };
    let mut server = Server::start(demo().env("NOTIFY_SOCKET", &path));
    assert_eq!(message(), "READY=1\n");
    assert!(server.terminate().success());
    assert_eq!(message(), "STOPPING=1\n");
}

#[test]
fn a_response_in_flight_outlasts_sigterm_and_a_stalled_one_does_not_prevent_the_exit() {
    let cluster = Cluster::default();
    let mut server = Server::ready(&mut with_large_response(&cluster));
    let request = "GET /metrics HTTP/1.1\r\nAccept: application/openmetrics-text\r\n\r\n";
    let mut idle = sent(&server, "");
    let [mut reader, stalled] = [(); 2].map(|()| sent(&server, request));
    for stream in [&reader, &stalled] {
        stream.peek(&mut [0]).unwrap();
    }

    kill_process(Pid::from_raw(server.pid() as i32).unwrap(), Signal::TERM).unwrap();
    assert_eq!(idle.read(&mut [0]).unwrap(), 0);
    eventually("the port to close", || {
        TcpStream::connect(&server.address).err()
    });
    let mut response = String::new();
    reader.read_to_string(&mut response).unwrap();
    assert!(response.len() > 1 << 20 && response.ends_with("# EOF\n"));
    assert!(server.terminate().success());
}
