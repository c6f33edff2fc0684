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
