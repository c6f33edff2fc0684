//! Addresses as people type them, and the sockets that listen on them.

use std::fmt;
use std::io::{self, ErrorKind};
use std::net::{Ipv4Addr, Ipv6Addr, SocketAddr};
use std::process::Command;
use std::str::FromStr;

use anyhow::{Context, Result, anyhow, ensure};
use rustix::io::Errno;
use tokio::net::{TcpListener, TcpSocket};

/// The port that Prometheus' list allots to exporters of Slurm.
const USUAL_PORT: u16 = 9341;
const BACKLOG: u32 = 1024;
/// Left to itself, the kernel would hold megabytes for each client that does not read.
const SEND_BUFFER_BYTES: u32 = 128 << 10;
const RECEIVE_BUFFER_BYTES: u32 = 32 << 10;

/// Where to listen.
#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    /// `None` means every interface.
    host: Option<String>,
    port: u16,
    /// Whether it was typed with `https://`.
    pub expects_tls: bool,
}

impl FromStr for Address {
    type Err = String;

    fn from_str(typed: &str) -> Result<Self, String> {
        let typed = typed.trim().trim_matches(['"', '\'']).trim();
        let (scheme, rest) = typed.split_once("://").unwrap_or(("http", typed));
        let expects_tls = scheme.eq_ignore_ascii_case("https");
        if !expects_tls && !scheme.eq_ignore_ascii_case("http") {
            return Err("expected HOST:PORT; only HTTP over TCP is served".into());
        }
        let text = rest.trim_end_matches('/').trim_end_matches("/metrics");
        if text.parse::<u16>().is_ok() {
            return Err(format!(
                "write 127.0.0.1:{text} for this machine only, or :{text} for every interface"
            ));
        }
        let expected = || {
            format!(
                "expected HOST:PORT, as in 127.0.0.1:{USUAL_PORT} or [::1]:{USUAL_PORT}, \
                 or :{USUAL_PORT} for every interface"
            )
        };
        let (host, port) = text.rsplit_once(':').ok_or_else(expected)?;
        let host = host.trim();
        let is_name = |byte: u8| byte.is_ascii_alphanumeric() || b".-_".contains(&byte);
        let host = match host.strip_prefix('[').and_then(|ip| ip.strip_suffix(']')) {
            Some(ip) => Some(ip),
            None if matches!(host, "" | "*") => None,
            None if host.bytes().all(is_name) => Some(host),
            None => return Err(expected()),
        };
        let port = port.trim().parse();
        Ok(Self {
            host: host.map(str::to_owned),
            port: port.map_err(|_| "the port must be a number up to 65535")?,
            expects_tls,
        })
    }
}

impl fmt::Display for Address {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.host.as_deref().unwrap_or_default() {
            host if host.contains(':') => write!(out, "[{host}]:{}", self.port),
            host => write!(out, "{host}:{}", self.port),
        }
    }
}

impl Address {
    /// Its URL, or words where it has no host to put in one.
    pub fn describe(&self, scheme: &str) -> String {
        match self.host {
            Some(_) => format!("{scheme}://{self}"),
            None => format!("every interface, port {}", self.port),
        }
    }

    /// The socket addresses that it stands for, less those that this host does not have.
    pub fn resolve(&self) -> Result<Vec<SocketAddr>> {
        let cannot = || format!("cannot listen on {self}");
        let mut sockets: Vec<SocketAddr> = match &self.host {
            Some(host) => look_up(host, self.port).with_context(cannot)?,
            None => vec![
                (Ipv4Addr::UNSPECIFIED, self.port).into(),
                (Ipv6Addr::UNSPECIFIED, self.port).into(),
            ],
        };
        sockets.retain(|&socket| !is_absent(socket));
        ensure!(
            !sockets.is_empty(),
            "{}: this host has no such address",
            cannot()
        );
        sockets.sort();
        Ok(sockets)
    }
}

/// Asks `getent` about a name: a static binary crashes when it loads another glibc's NSS modules.
fn look_up(host: &str, port: u16) -> Result<Vec<SocketAddr>> {
    let literal = |ip: &str| {
        let as_ipv6 = || format!("[{ip}]:{port}").parse();
        format!("{ip}:{port}").parse().or_else(|_| as_ipv6()).ok()
    };
    if let Some(address) = literal(host) {
        return Ok(vec![address]);
    }
    let answer = Command::new("getent").args(["ahosts", "--", host]).output();
    let answer = answer.context("cannot run getent to look the name up; give an IP address")?;
    let found: Vec<_> = (String::from_utf8_lossy(&answer.stdout).lines())
        .filter(|line| line.contains(" STREAM"))
        .filter_map(|line| literal(line.split(' ').next()?))
        .collect();
    ensure!(!found.is_empty(), "this host does not know that name");
    Ok(found)
}

/// Whether this host lacks the address, or its whole family. The trial takes a free port, so it
/// works beside a running exporter, and it accepts no connection.
fn is_absent(mut address: SocketAddr) -> bool {
    address.set_port(0);
    let trial = socket_for(address).and_then(|socket| socket.bind(address));
    let errno = trial.err().as_ref().and_then(Errno::from_io_error);
    matches!(errno, Some(Errno::ADDRNOTAVAIL | Errno::AFNOSUPPORT))
}

fn socket_for(address: SocketAddr) -> io::Result<TcpSocket> {
    match address {
        SocketAddr::V4(_) => TcpSocket::new_v4(),
        SocketAddr::V6(_) => TcpSocket::new_v6(),
    }
}

/// Listens on every address.
pub fn listen(addresses: &[Address]) -> Result<Vec<TcpListener>> {
    let mut sockets = Vec::new();
    for address in addresses {
        for socket in address.resolve()? {
            if !sockets.contains(&socket) {
                sockets.push(socket);
            }
        }
    }
    let mut listeners = Vec::new();
    for &socket in &sockets {
        let is_same_port = |other: &&SocketAddr| other.port() == socket.port();
        let mut siblings = sockets.iter().filter(is_same_port);
        let has_ipv4_sibling = siblings.clone().any(SocketAddr::is_ipv4);
        let covers = |other: &SocketAddr| {
            other.ip().is_unspecified() && other.is_ipv4() == socket.is_ipv4() && *other != socket
        };
        if socket.port() == 0 || !siblings.any(covers) {
            listeners.push(bind(socket, has_ipv4_sibling).map_err(|error| explain(socket, error))?);
        }
    }
    Ok(listeners)
}

fn bind(address: SocketAddr, has_ipv4_sibling: bool) -> io::Result<TcpListener> {
    let socket = socket_for(address)?;
    if address.is_ipv6() {
        // By itself `[::]` takes IPv4 too, as it does for exporters written in Go.
        rustix::net::sockopt::set_ipv6_v6only(&socket, has_ipv4_sibling)?;
    }
    socket.set_reuseaddr(true)?;
    socket.set_send_buffer_size(SEND_BUFFER_BYTES)?;
    socket.set_recv_buffer_size(RECEIVE_BUFFER_BYTES)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

fn explain(address: SocketAddr, error: io::Error) -> anyhow::Error {
    let cause = match error.kind() {
        ErrorKind::AddrInUse => format!(
            "the port is in use. Is an exporter running already? SckyzO's slurm_exporter also \
             uses {USUAL_PORT}. Choose another port with --web.listen-address"
        ),
        ErrorKind::PermissionDenied if address.port() < 1024 => {
            "a port below 1024 needs privileges".into()
        }
        _ => error.to_string(),
    };
    anyhow!("cannot listen on {address}: {cause}")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn addresses_are_read_as_people_type_them() {
        for (typed, meant) in [
            (":9341", ":9341"),
            ("*:9341", ":9341"),
            ("\":9341\"\r", ":9341"),
            (" localhost : 9341 ", "localhost:9341"),
            ("[::1]:9341", "[::1]:9341"),
            ("HTTP://10.0.0.1:80/", "10.0.0.1:80"),
            ("https://login-1.hpc:9341/metrics", "login-1.hpc:9341"),
        ] {
            let address: Address = typed.parse().unwrap();
            assert_eq!(address.to_string(), meant);
            assert_eq!(address.expects_tls, typed.starts_with("https"));
        }
    }

    #[test]
    fn an_unclear_address_is_refused_with_the_way_to_write_it() {
        for (typed, advice) in [
            ("9100", "127.0.0.1:9100 for this machine only, or :9100"),
            ("", "HOST:PORT"),
            ("localhost", "HOST:PORT"),
            ("::1", "[::1]:9341"),
            ("::1:9341", "[::1]:9341"),
            ("[::1]", "[::1]:9341"),
            ("a:1 b:2", "HOST:PORT"),
            ("localhost:99999", "up to 65535"),
            ("unix:///run/socket", "TCP"),
        ] {
            let error = typed.parse::<Address>().unwrap_err();
            assert!(error.contains(advice), "{typed}: {error}");
        }
    }
}
