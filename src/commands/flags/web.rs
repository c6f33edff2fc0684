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
            urls.push(format!("{}://{address}", security.scheme()));
        }
        Ok(format!("{}: {security}", urls.join(", ")))
    }
}
