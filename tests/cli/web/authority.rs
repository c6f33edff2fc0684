//! A certificate authority, a folder with a web configuration, and a client for both.

use std::io;
use std::net::TcpStream;
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, IsCa, KeyPair};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, ClientConnection, RootCertStore, StreamOwned};
use tempfile::TempDir;

use crate::support::{Reply, Server};

pub const TLS: &str = "tls_server_config:\n  cert_file: server.crt\n  key_file: server.key\n";

/// A certificate and its key, in PEM.
pub struct Identity {
    pub certificate: String,
    pub key: String,
}

pub struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    pub fn new() -> Self {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        Self(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    pub fn pem(&self) -> String {
        self.0.pem()
    }

    pub fn issue(&self, name: &str) -> Identity {
        self.issue_until(name, 2999)
    }

    pub fn issue_until(&self, name: &str, year: i32) -> Identity {
        let mut params = CertificateParams::new([name.to_owned()]).unwrap();
        params.not_after = rcgen::date_time_ymd(year, 1, 1);
        let key = KeyPair::generate().unwrap();
        Identity {
            certificate: params.signed_by(&key, &self.0).unwrap().pem(),
            key: key.serialize_pem(),
        }
    }

    /// Connects as a client that trusts this authority alone.
    pub fn connect(
        &self,
        server: &Server,
        identity: Option<&Identity>,
    ) -> StreamOwned<ClientConnection, TcpStream> {
        let mut roots = RootCertStore::empty();
        roots.add(self.0.der().clone()).unwrap();
        #[allow(deprecated, reason = "ring is the only provider")]
        let builder = ClientConfig::builder().with_root_certificates(roots);
        let config = match identity {
            None => builder.with_no_client_auth(),
            Some(Identity { certificate, key }) => {
                let chain = vec![CertificateDer::from_pem_slice(certificate.as_bytes()).unwrap()];
                let key = PrivateKeyDer::from_pem_slice(key.as_bytes()).unwrap();
                builder.with_client_auth_cert(chain, key).unwrap()
            }
        };
        let client = ClientConnection::new(Arc::new(config), "localhost".try_into().unwrap());
        StreamOwned::new(client.unwrap(), super::sent(server, ""))
    }

    /// The status of a scrape.
    pub fn scrape(
        &self,
        server: &Server,
        identity: Option<&Identity>,
        headers: &str,
    ) -> io::Result<u16> {
        let reply = Reply::over(self.connect(server, identity), "GET /metrics", headers)?;
        assert_eq!(reply.text().contains("build_info"), reply.status == 200);
        Ok(reply.status)
    }
}

/// A folder that starts out with a server's certificate and its authority's.
pub struct Folder {
    dir: TempDir,
    pub authority: Authority,
}

impl Folder {
    pub fn new() -> Self {
        let folder = Self {
            dir: tempfile::tempdir().unwrap(),
            authority: Authority::new(),
        };
        folder.write("ca.crt", folder.authority.pem());
        folder.install(&folder.authority.issue("localhost"));
        folder
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    pub fn write(&self, name: &str, content: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), content).unwrap();
    }

    pub fn install(&self, identity: &Identity) {
        self.write("server.crt", &identity.certificate);
        self.write("server.key", &identity.key);
    }

    /// A command that serves the demo with this web configuration.
    pub fn command(&self, configuration: impl AsRef<[u8]>) -> Command {
        self.write("web.yml", configuration);
        let mut command = super::demo();
        command.arg("--web.config.file").arg(self.path("web.yml"));
        command
    }
}

/// The section that gives the user `prometheus` a password.
pub fn users(password: &str) -> String {
    let hash = bcrypt::hash_with_result(password, 4).unwrap();
    let hash = hash.format_for_version(bcrypt::Version::TwoY);
    format!("basic_auth_users:\n  prometheus: {hash}\n")
}

/// The header for `NAME:PASSWORD`.
pub fn login(credentials: &str) -> String {
    let encoded = BASE64_STANDARD.encode(credentials);
    format!("Authorization: Basic {encoded}\r\n")
}
