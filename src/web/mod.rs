//! The HTTP server. It knows nothing of Slurm: every answer comes from what the cache published.

mod address;
mod body;
mod connection;
mod negotiation;
mod routes;
mod seats;
mod security;
pub mod status_page;

use std::io;
use std::sync::Arc;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::watch;
use tokio::task::JoinSet;

use crate::cache::Board;
pub use address::{Address, listen};
use seats::Seats;
pub use security::Security;
use security::{Checker, keep_renewing};

/// How long responses in flight have to finish when the exporter stops.
const DRAIN: Duration = Duration::from_secs(5);
/// The rest after a failure to accept, which is likely to happen again at once.
const ACCEPT_PAUSE: Duration = Duration::from_millis(100);

/// What all connections have in common.
struct Shared {
    board: Arc<Board>,
    security: watch::Sender<Arc<Security>>,
    checker: Checker,
    seats: Arc<Seats>,
    /// Set when the exporter stops. Each open connection holds a receiver.
    stopping: watch::Sender<bool>,
}

/// A running server.
pub struct Server {
    shared: Arc<Shared>,
    tasks: JoinSet<()>,
}

impl Server {
    /// Starts to answer requests, and logs where.
    pub fn start(
        listeners: Vec<TcpListener>,
        security: Security,
        board: Arc<Board>,
    ) -> anyhow::Result<Self> {
        let scheme = security.scheme();
        let shared = Arc::new(Shared {
            board,
            security: watch::Sender::new(Arc::new(security)),
            checker: Checker::new()?,
            seats: Seats::within_descriptor_limit(),
            stopping: watch::Sender::new(false),
        });
        let mut tasks = JoinSet::new();
        tasks.spawn(keep_renewing(shared.security.clone()));
        for listener in listeners {
            tracing::info!("listening on {scheme}://{}", listener.local_addr()?);
            tasks.spawn(keep_accepting(listener, shared.clone()));
        }
        Ok(Self { shared, tasks })
    }

    /// Stops listening, closes idle connections, and lets responses in flight finish.
    pub async fn stop(mut self) {
        self.tasks.shutdown().await;
        self.shared.stopping.send_replace(true);
        let _ = tokio::time::timeout(DRAIN, self.shared.stopping.closed()).await;
    }
}

async fn keep_accepting(listener: TcpListener, shared: Arc<Shared>) {
    let mut is_failing = false;
    loop {
        match listener.accept().await {
            Ok((stream, peer)) => {
                is_failing = false;
                let seat = shared.seats.take(peer.ip()).await;
                let stopping = shared.stopping.subscribe();
                tokio::spawn(connection::serve(stream, seat, shared.clone(), stopping));
            }
            Err(error) if error.kind() == io::ErrorKind::ConnectionAborted => {}
            Err(error) => {
                if !std::mem::replace(&mut is_failing, true) {
                    tracing::error!("cannot accept connections: {error}");
                }
                tokio::time::sleep(ACCEPT_PAUSE).await;
            }
        }
    }
}
