//! The web configuration, in the format of Prometheus' exporter-toolkit: TLS, client certificates,
//! passwords and headers.

mod passwords;
mod renewal;
mod section;
mod sources;
mod tls;

use std::fmt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use hyper::HeaderMap;
use hyper::header::{
    CONTENT_SECURITY_POLICY, HeaderName, HeaderValue, STRICT_TRANSPORT_SECURITY,
    X_CONTENT_TYPE_OPTIONS, X_FRAME_OPTIONS, X_XSS_PROTECTION,
};

pub(super) use passwords::Checker;
use passwords::Users;
pub(super) use renewal::keep_renewing;
use section::Section;
use sources::Sources;
use tls::{ClientAuth, Tls};

/// The headers that exporter-toolkit lets a site set, and the words for those that take only
/// certain ones. A browser would ignore any other in silence.
const HEADERS: [(HeaderName, &[&str]); 5] = [
    (CONTENT_SECURITY_POLICY, &[]),
    (STRICT_TRANSPORT_SECURITY, &[]),
    (X_CONTENT_TYPE_OPTIONS, &["nosniff"]),
    (X_FRAME_OPTIONS, &["deny", "sameorigin"]),
    (X_XSS_PROTECTION, &[]),
];

/// Who may connect, and how. The default is plain HTTP for anyone.
#[derive(Default)]
pub struct Security {
    pub(super) tls: Option<Tls>,
    pub(super) users: Option<Users>,
    headers: HeaderMap,
    /// The configuration file, and everything that was read for it.
    origin: Option<(PathBuf, Sources)>,
}

impl Security {
    /// Reads a web configuration file, and the files that it names.
    pub fn load(path: &Path) -> Result<Self> {
        Self::read(path, &mut Sources::default())
    }

    /// Even after an error, `sources` tells which files to watch for a correction.
    fn read(path: &Path, sources: &mut Sources) -> Result<Self> {
        let text = sources.read(path).context("--web.config.file")?;
        let folder = path.parent().unwrap_or(path);
        let security = Self::parse(&text, folder, sources)
            .with_context(|| format!("in the web configuration {}", path.display()))?;
        Ok(Self {
            origin: Some((path.to_owned(), sources.clone())),
            ..security
        })
    }

    fn parse(text: &[u8], folder: &Path, sources: &mut Sources) -> Result<Self> {
        let mut file = Section::parse(text)?;
        let tls = file.section("tls_server_config")?;
        let users = file.section("basic_auth_users")?;
        let http = file.section("http_server_config")?;
        file.finish()?;
        ensure!(
            tls.is_some() || users.is_some() || http.is_some(),
            "nothing is set. For plain HTTP with no password, leave out --web.config.file"
        );
        Ok(Self {
            tls: tls
                .map(|tls| Tls::parse(tls, folder, sources))
                .transpose()?,
            users: users.map(Users::parse).transpose()?,
            headers: http.map(parse_http).transpose()?.unwrap_or_default(),
            origin: None,
        })
    }

    /// `http` or `https`.
    pub fn scheme(&self) -> &'static str {
        if self.has_tls() { "https" } else { "http" }
    }

    /// Whether connections are encrypted.
    pub fn has_tls(&self) -> bool {
        self.tls.is_some()
    }

    /// Whether a client needs neither a password nor a certificate.
    pub fn admits_anyone(&self) -> bool {
        let needs_certificate = |tls: &Tls| tls.client_auth >= ClientAuth::Required;
        self.users.is_none() && !self.tls.as_ref().is_some_and(needs_certificate)
    }

    /// Fails if the server's certificate has expired or is not valid yet.
    pub fn check_dates(&self) -> Result<()> {
        self.tls.as_ref().map_or(Ok(()), Tls::check_dates)
    }

    pub(super) fn add_headers(&self, headers: &mut HeaderMap) {
        for (name, value) in &self.headers {
            // A browser obeys every policy that it gets, so a site's cannot loosen the page's own.
            if name == CONTENT_SECURITY_POLICY {
                headers.append(name, value.clone());
            } else {
                headers.insert(name, value.clone());
            }
        }
    }
}

impl fmt::Display for Security {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match &self.tls {
            Some(tls) => write!(out, "{tls}")?,
            None => write!(out, "no TLS")?,
        }
        match self.users.as_ref().map(Users::count) {
            None => write!(out, ", no password"),
            Some(1) => write!(out, ", a password for 1 user"),
            Some(count) => write!(out, ", passwords for {count} users"),
        }
    }
}

fn parse_http(mut section: Section) -> Result<HeaderMap> {
    let http2 = section.flag("http2")?;
    let listed = section.section("headers")?;
    section.finish()?;
    if http2 == Some(true) {
        bail!("http_server_config.http2 can only be false: the exporter speaks HTTP/1.1");
    }
    let mut headers = HeaderMap::new();
    if let Some(mut listed) = listed {
        for (name, words) in HEADERS {
            let Some(text) = listed.text(name.as_str())? else {
                continue;
            };
            let (key, text) = (listed.name_of(name.as_str()), text.trim());
            ensure!(
                words.is_empty() || words.iter().any(|word| word.eq_ignore_ascii_case(text)),
                "{key} must be {}",
                words.join(" or ")
            );
            let value = HeaderValue::from_str(text);
            let expected = || format!("{key} must be one line of ASCII");
            headers.insert(name, value.with_context(expected)?);
        }
        listed.finish()?;
    }
    Ok(headers)
}
