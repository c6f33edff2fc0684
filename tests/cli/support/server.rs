//! A running exporter, and a plain HTTP client for it.

use std::fs;
use std::io::{Read, Write};
use std::net::TcpStream;
use std::process::{Child, Command, ExitStatus};

use rustix::process::{Pid, Signal, kill_process};
use tempfile::NamedTempFile;

use super::{Metrics, eventually};

/// An exporter on a free loopback port. Dropping it stops it.
pub struct Server {
    child: Child,
    log: NamedTempFile,
    /// Its host and port.
    pub address: String,
}

/// An HTTP response.
#[derive(Debug)]
pub struct Reply {
    /// The status code.
    pub status: u16,
    /// The status line and headers, in lower case.
    pub head: String,
    /// The body.
    pub body: Vec<u8>,
}

impl Reply {
    /// Sends one request, whose extra headers each end in CRLF, and reads to the connection's end.
    pub fn over(
        mut stream: impl Read + Write,
        method_and_path: &str,
        headers: &str,
    ) -> std::io::Result<Self> {
        let request = format!(
            "{method_and_path} HTTP/1.1\r\nHost: localhost\r\nConnection: close\r\n{headers}\r\n"
        );
        stream.write_all(request.as_bytes())?;
        let mut bytes = Vec::new();
        stream.read_to_end(&mut bytes)?;
        let end =
            memchr::memmem::find(&bytes, b"\r\n\r\n").ok_or(std::io::ErrorKind::UnexpectedEof)?;
        let head = String::from_utf8_lossy(&bytes[..end + 2]).to_lowercase();
        Ok(Self {
            status: head[9..12].parse().unwrap(),
            body: bytes.split_off(end + 4),
            head,
        })
    }

    /// The body as text.
    pub fn text(&self) -> &str {
        std::str::from_utf8(&self.body).unwrap()
    }
}

impl Server {
    /// Starts a `serve` command, and waits until it listens.
    pub fn start(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        command
            .arg("--web.listen-address=127.0.0.1:0")
            .stderr(log.reopen().unwrap());
        let mut server = Self {
            child: command.spawn().unwrap(),
            log,
            address: String::new(),
        };
        server.address = eventually("the exporter to listen", || {
            let log = server.log();
            assert_eq!(server.child.try_wait().unwrap(), None, "{}", server.log());
            let (_, address) = log.split_once("listening on ")?.1.split_once("://")?;
            Some(address.split_once(['\n', '"'])?.0.to_owned())
        });
        server
    }

    /// Starts a `serve` command, and waits until every collector has made an attempt.
    pub fn ready(command: &mut Command) -> Self {
        let server = Self::start(command);
        eventually("readiness", || {
            (server.request("GET /-/ready", "").status == 200).then_some(())
        });
        server
    }

    /// Sends one request.
    pub fn request(&self, method_and_path: &str, headers: &str) -> Reply {
        Reply::over(
            TcpStream::connect(&self.address).unwrap(),
            method_and_path,
            headers,
        )
        .unwrap()
    }

    /// Scrapes it.
    pub fn metrics(&self) -> Metrics {
        Metrics::parse(self.request("GET /metrics", "").text())
    }

    /// What it has logged.
    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    /// Its process id.
    pub fn pid(&self) -> u32 {
        self.child.id()
    }

    /// Sends SIGTERM, and waits for it to exit.
    pub fn terminate(&mut self) -> ExitStatus {
        if self.child.try_wait().unwrap().is_none() {
            kill_process(Pid::from_child(&self.child), Signal::TERM).unwrap();
        }
        self.child.wait().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.terminate();
    }
}
