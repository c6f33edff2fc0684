//! Where the exporter listens.

#[derive(clap::Args)]
#[command(next_help_heading = "Web")]
pub struct WebFlags {
    /// Where to listen; repeat it for more. The default is local, because the metrics name people
    #[arg(
        long = "web.listen-address",
        value_name = "ADDRESS",
        default_value = "127.0.0.1:9341",
        value_delimiter = ','
    )]
    pub addresses: Vec<String>,
}

impl WebFlags {
    /// Validates these settings without listening, and describes them in one line.
    #[allow(dead_code, reason = "for `doctor`")]
    pub fn check(&self) -> anyhow::Result<String> {
        for address in &self.addresses {
            std::net::ToSocketAddrs::to_socket_addrs(address)
                .map_err(|error| anyhow::anyhow!("cannot listen on {address}: {error}"))?;
        }
        Ok(format!("http://{}", self.addresses.join(", http://")))
    }
}
