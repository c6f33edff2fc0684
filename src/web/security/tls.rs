//! `tls_server_config`: the server's certificate, and which clients' certificates it accepts.

use std::fmt;
use std::net::IpAddr;
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result, anyhow, bail, ensure};
use jiff::Timestamp;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::ClientCertVerifier;
use rustls::version::{TLS12, TLS13};
use rustls::{RootCertStore, ServerConfig};
use tokio_rustls::TlsAcceptor;
use webpki::{EndEntityCert, KeyUsage};

use super::section::Section;
use super::sources::Sources;

/// What is asked of clients, from the least to the most.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum ClientAuth {
    None,
    IfGiven,
    Required,
    RequiredWithName,
}

/// exporter-toolkit's other types ask for a certificate and then accept any.
const CLIENT_AUTH_TYPES: [(&str, ClientAuth); 3] = [
    ("NoClientCert", ClientAuth::None),
    ("VerifyClientCertIfGiven", ClientAuth::IfGiven),
    ("RequireAndVerifyClientCert", ClientAuth::Required),
];
const VERSIONS: [(&str, usize); 2] = [("TLS12", 0), ("TLS13", 1)];

pub struct Tls {
    pub acceptor: TlsAcceptor,
    pub client_auth: ClientAuth,
    pub certificate: CertificateDer<'static>,
    allowed_names: Option<Vec<String>>,
}

/// PEM text that is given either in place, as `NAME`, or in a file, as `NAME_file`.
struct Pem {
    name: &'static str,
    inline: Option<String>,
    file: Option<String>,
}

impl Pem {
    fn take(section: &mut Section, name: &'static str) -> Result<Self> {
        Ok(Self {
            name,
            file: section.text(&format!("{name}_file"))?,
            inline: section.text(name)?,
        })
    }

    fn is_given(&self) -> bool {
        self.inline.is_some() || self.file.is_some()
    }

    /// Its items of one kind, of which there is at least one.
    fn read<T: PemObject>(&self, what: &str, folder: &Path, from: &mut Sources) -> Result<Vec<T>> {
        let name = format!("tls_server_config.{}", self.name);
        let (text, place) = match (&self.inline, self.file.as_deref().map(str::trim)) {
            (None, None) => bail!("{name}_file is missing"),
            (Some(_), Some(_)) => bail!("give {name} or {name}_file, not both"),
            (Some(text), None) => (text.clone().into_bytes(), name),
            (None, Some(file)) => {
                let path = folder.join(file);
                ensure!(
                    path.exists() || !may_be_pasted(file),
                    "{name}_file names no file. PEM text goes in {name}"
                );
                let text = from.read(&path).with_context(|| format!("{name}_file"))?;
                (text, format!("{name}_file, {},", path.display()))
            }
        };
        // The parser's own messages quote the text.
        let items: Option<Vec<T>> = T::pem_slice_iter(&text).map(Result::ok).collect();
        (items.filter(|items| !items.is_empty()))
            .with_context(|| format!("{place} holds no complete {what} in PEM format"))
    }
}

/// Whether what should be a path could be a key, and so must stay out of messages.
fn may_be_pasted(text: &str) -> bool {
    let is_base64 = |byte: u8| byte.is_ascii_alphanumeric() || b"+/= \n".contains(&byte);
    text.contains("-----") || (text.len() >= 60 && text.bytes().all(is_base64))
}

impl Tls {
    pub fn parse(mut section: Section, folder: &Path, sources: &mut Sources) -> Result<Self> {
        let chain = Pem::take(&mut section, "cert")?;
        let key = Pem::take(&mut section, "key")?;
        let authorities = Pem::take(&mut section, "client_ca")?;
        let auth_type = section.choice("client_auth_type", &CLIENT_AUTH_TYPES)?;
        let allowed_names = section.list("client_allowed_sans")?;
        let oldest = section.choice("min_version", &VERSIONS)?.unwrap_or(0);
        let newest = section.choice("max_version", &VERSIONS)?.unwrap_or(1);
        section.finish()?;
        ensure!(
            oldest <= newest,
            "tls_server_config.min_version is above max_version"
        );

        let client_auth = client_auth(auth_type, authorities.is_given(), allowed_names.as_deref())?;
        let verifier = match client_auth {
            ClientAuth::None => WebPkiClientVerifier::no_client_auth(),
            _ => verifier(
                authorities.read("certificate", folder, sources)?,
                client_auth,
            )?,
        };
        let chain: Vec<CertificateDer> = chain.read("certificate", folder, sources)?;
        let key: PrivateKeyDer = (key.read("unencrypted private key", folder, sources)?).remove(0);
        let certificate = chain[0].clone();
        let mut config = ServerConfig::builder_with_provider(provider())
            .with_protocol_versions(&[&TLS12, &TLS13][oldest..=newest])?
            .with_client_cert_verifier(verifier)
            .with_single_cert(chain, key)
            .map_err(explain)?;
        config.alpn_protocols = vec![b"http/1.1".into(), b"http/1.0".into()];
        Ok(Self {
            acceptor: Arc::new(config).into(),
            client_auth,
            certificate,
            allowed_names,
        })
    }

    /// Whether a client's verified chain has one of the names that are allowed, if any are listed.
    pub fn allows(&self, chain: Option<&[CertificateDer]>) -> bool {
        let Some(names) = &self.allowed_names else {
            return true;
        };
        let leaf = chain.and_then(|chain| EndEntityCert::try_from(chain.first()?).ok());
        leaf.is_some_and(|leaf| names.iter().any(|name| has_name(&leaf, name.trim())))
    }

    /// What a verifier that trusts nobody says at a time. It looks at the dates first, and its
    /// complaint is the only way in which the library gives them.
    fn complaint_at(&self, time: UnixTime) -> Option<webpki::Error> {
        let leaf = EndEntityCert::try_from(&self.certificate).ok()?;
        let usage = KeyUsage::server_auth();
        (leaf.verify_for_usage(&[], &[], &[], time, usage, None, None)).err()
    }

    pub fn check_dates(&self) -> Result<()> {
        match self.complaint_at(UnixTime::now()) {
            Some(webpki::Error::CertExpired { not_after, .. }) => {
                bail!("the TLS certificate expired at {}", date(not_after))
            }
            Some(webpki::Error::CertNotValidYet { not_before, .. }) => {
                bail!(
                    "the TLS certificate is not valid until {}",
                    date(not_before)
                )
            }
            _ => Ok(()),
        }
    }
}

impl fmt::Display for Tls {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "TLS")?;
        let never = UnixTime::since_unix_epoch(Duration::MAX);
        if let Some(webpki::Error::CertExpired { not_after, .. }) = self.complaint_at(never) {
            write!(out, " with a certificate valid until {}", date(not_after))?;
        }
        out.write_str(match self.client_auth {
            ClientAuth::None => "",
            ClientAuth::IfGiven => ", client certificates optional",
            ClientAuth::Required | ClientAuth::RequiredWithName => ", client certificates required",
        })
    }
}

#[allow(
    deprecated,
    reason = "ring has no post-quantum key exchange, but builds with only a C compiler"
)]
fn provider() -> Arc<CryptoProvider> {
    Arc::new(rustls::crypto::ring::default_provider())
}

fn date(time: UnixTime) -> Timestamp {
    Timestamp::from_second(time.as_secs() as i64).unwrap_or(Timestamp::MAX)
}

/// Refuses settings that look as if they checked clients, but would not.
fn client_auth(
    auth_type: Option<ClientAuth>,
    has_authorities: bool,
    allowed_names: Option<&[String]>,
) -> Result<ClientAuth> {
    let auth_type = auth_type.unwrap_or(ClientAuth::None);
    let needs = "needs client_auth_type: RequireAndVerifyClientCert";
    ensure!(
        auth_type != ClientAuth::None || !has_authorities,
        "tls_server_config.client_ca_file {needs}"
    );
    let Some(names) = allowed_names else {
        return Ok(auth_type);
    };
    ensure!(
        auth_type == ClientAuth::Required,
        "tls_server_config.client_allowed_sans {needs}"
    );
    ensure!(
        (names.iter()).all(|name| !name.contains('@') || name.contains(':')),
        "tls_server_config.client_allowed_sans takes DNS names, IP addresses and URIs, but no \
         email addresses"
    );
    Ok(ClientAuth::RequiredWithName)
}

fn verifier(
    authorities: Vec<CertificateDer>,
    client_auth: ClientAuth,
) -> Result<Arc<dyn ClientCertVerifier>> {
    let mut roots = RootCertStore::empty();
    for authority in authorities {
        (roots.add(authority)).context("tls_server_config.client_ca_file")?;
    }
    let builder = WebPkiClientVerifier::builder_with_provider(roots.into(), provider());
    Ok(match client_auth {
        ClientAuth::IfGiven => builder.allow_unauthenticated().build()?,
        _ => builder.build()?,
    })
}

/// Names are compared as they stand, so a wildcard in a certificate matches only itself.
fn has_name(certificate: &EndEntityCert, name: &str) -> bool {
    if let Ok(address) = name.parse::<IpAddr>() {
        return (certificate.verify_is_valid_for_subject_name(&address.into())).is_ok();
    }
    (certificate.valid_dns_names()).any(|own| own.eq_ignore_ascii_case(name))
        || certificate.valid_uri_names().any(|own| own == name)
}

fn explain(error: rustls::Error) -> anyhow::Error {
    match error {
        rustls::Error::InconsistentKeys(_) => {
            anyhow!("the key does not belong to the first certificate in tls_server_config")
        }
        rustls::Error::InvalidCertificate(cause) => anyhow!(
            "the certificate in tls_server_config cannot be used ({cause}). It must be X.509 \
             version 3, as one with a subjectAltName is"
        ),
        _ => anyhow!(
            "the key in tls_server_config cannot be used. It must be RSA of 2048 to 4096 bits, \
             ECDSA P-256 or P-384, or Ed25519"
        ),
    }
}
