//! Where the exporter listens, and whom it lets in.

use std::path::PathBuf;

use anyhow::{Result, bail};

use crate::web::{Address, Security};

#[derive(clap::Args)]
#[command(next_help_heading = "Web")]
pub struct WebFlags {
    /// Where to listen, or :PORT for every interface; repeat it for more. The default is local,
    /// because the metrics name people
    #[arg(
        long = "web.listen-address",
        value_name = "ADDRESS",
        default_value = "127.0.0.1:9341",
        value_delimiter = ','
    )]
    pub addresses: Vec<Address>,
    /// A file in exporter-toolkit's format that turns on TLS, client certificates or passwords
    #[arg(long = "web.config.file", value_name = "FILE")]
    config_file: Option<PathBuf>,
}

impl WebFlags {
    /// Reads the web configuration, if there is one.
    pub fn security(&self) -> Result<Security> {
        let loaded = self.config_file.as_deref().map(Security::load);
        let security = loaded.transpose()?.unwrap_or_default();
        match self.addresses.iter().find(|address| address.expects_tls) {
            Some(address) if !security.has_tls() => {
                bail!("https://{address} needs a tls_server_config in --web.config.file")
            }
            _ => Ok(security),
        }
    }

    /// Validates these settings without listening, and describes them in one line.
    pub fn check(&self) -> Result<String> {
        let security = self.security()?;
        security.check_dates()?;
        let mut urls = Vec::new();
        for address in &self.addresses {
            address.resolve()?;
            urls.push(address.describe(security.scheme()));
        }
        Ok(format!("{}: {security}", urls.join(", ")))
    }
}

#[cfg(test)]
mod tests {
    use rcgen::{CertificateParams, KeyPair, date_time_ymd};

    use super::*;

    fn check_with_certificate(from: i32, until: i32) -> Result<String> {
        let (mut params, key) = (CertificateParams::default(), KeyPair::generate()?);
        params.not_before = date_time_ymd(from, 1, 1);
        params.not_after = date_time_ymd(until, 1, 1);
        let (cert, key) = (params.self_signed(&key)?.pem(), key.serialize_pem());
        let file = tempfile::NamedTempFile::new()?;
        let content = serde_json::json!({"tls_server_config": {"cert": cert, "key": key}});
        std::fs::write(&file, content.to_string())?;
        let flags = WebFlags {
            addresses: vec!["127.0.0.1:9341".parse().unwrap()],
            config_file: Some(file.path().into()),
        };
        flags.check()
    }

    #[test]
    fn a_check_describes_the_settings_and_fails_on_a_certificate_out_of_date() {
        assert_eq!(
            check_with_certificate(2000, 2999).unwrap(),
            "https://127.0.0.1:9341: TLS with a certificate valid until 2999-01-01T00:00:00Z, no password"
        );
        for (from, until, cause) in [
            (2000, 2001, "expired at 2001"),
            (2998, 2999, "not valid until 2998"),
        ] {
            let error = check_with_certificate(from, until).unwrap_err();
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
