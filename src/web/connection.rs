//! One connection, from its TLS handshake to its close.

use std::convert::Infallible;
use std::pin::pin;
use std::sync::Arc;

use anyhow::Result;
use hyper::body::Incoming;
use hyper::header::AUTHORIZATION;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper::{Request, Response};
use hyper_util::rt::TokioIo;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::sync::watch;

use super::body::Pieces;
use super::routes::{self, Refusal};
use super::seats::Seat;
use super::{Security, Shared};

/// Room for a browser's cookies.
const MAX_HEADER_BYTES: usize = 32 << 10;

struct Connection<'a> {
    seat: &'a Seat,
    shared: &'a Shared,
    /// The settings that it was opened under. It closes when they are renewed.
    security: Arc<Security>,
    renewals: watch::Receiver<Arc<Security>>,
    stopping: watch::Receiver<bool>,
}

/// Serves a connection for as long as it keeps its seat.
pub async fn serve(
    stream: TcpStream,
    seat: Seat,
    shared: Arc<Shared>,
    stopping: watch::Receiver<bool>,
) {
    let mut renewals = shared.security.subscribe();
    let security = renewals.borrow_and_update().clone();
    let connection = Connection {
        seat: &seat,
        shared: &shared,
        security,
        renewals,
        stopping,
    };
    tokio::select! {
        () = seat.lost() => {}
        ended = connection.run(stream) => if let Err(error) = ended {
            tracing::debug!(client = ?seat.client, "a connection failed: {error:#}");
        }
    }
}

async fn stopped(mut stopping: watch::Receiver<bool>) {
    let _ = stopping.wait_for(|&is_stopping| is_stopping).await;
}

impl Connection<'_> {
    async fn run(&self, stream: TcpStream) -> Result<()> {
        stream.set_nodelay(true)?;
        let Some(tls) = &self.security.tls else {
            return self.speak_http(stream, None).await;
        };
        // A request begins with a method's name, and TLS with a control character.
        let mut first = [0];
        tokio::select! {
            peeked = stream.peek(&mut first) => peeked?,
            () = stopped(self.stopping.clone()) => return Ok(()),
        };
        if first[0].is_ascii_alphabetic() {
            return self.speak_http(stream, Some(Refusal::NotTls)).await;
        }
        let stream = tls.acceptor.accept(stream).await?;
        let is_allowed = tls.allows(stream.get_ref().1.peer_certificates());
        let refusal = (!is_allowed).then_some(Refusal::Certificate);
        self.speak_http(stream, refusal).await
    }

    /// With a `refusal`, that is the only answer.
    async fn speak_http(
        &self,
        stream: impl AsyncRead + AsyncWrite + Unpin,
        refusal: Option<Refusal>,
    ) -> Result<()> {
        let service = service_fn(|request| self.answer(request, refusal));
        let mut http = pin!(
            http1::Builder::new()
                // The seat keeps the time.
                .header_read_timeout(None)
                .max_header_size(MAX_HEADER_BYTES)
                .max_buf_size(2 * MAX_HEADER_BYTES)
                .writev(true)
                .keep_alive(refusal.is_none())
                // A scrape that gives up on its password check leaves the verdict for the next.
                .half_close(true)
                .serve_connection(TokioIo::new(stream), service)
        );
        let outdated = async {
            self.seat.used().await;
            let _ = self.renewals.clone().changed().await;
        };
        tokio::select! {
            biased;
            ended = &mut http => return Ok(ended?),
            () = outdated => {}
            () = stopped(self.stopping.clone()) => {}
        }
        http.as_mut().graceful_shutdown();
        Ok(http.await?)
    }

    async fn answer(
        &self,
        request: Request<Incoming>,
        refusal: Option<Refusal>,
    ) -> Result<Response<Pieces>, Infallible> {
        self.seat.note_request();
        // One request a turn, however many a client has sent ahead.
        tokio::task::yield_now().await;
        let mut response = match refusal {
            Some(refusal) => routes::refuse(refusal),
            None if !self.has_password(&request).await => routes::refuse(Refusal::Password),
            None => routes::respond(&request, &self.shared.board.published()),
        };
        self.security.add_headers(response.headers_mut());
        Ok(response)
    }

    async fn has_password(&self, request: &Request<Incoming>) -> bool {
        let Some(users) = &self.security.users else {
            return true;
        };
        let header = request.headers().get(AUTHORIZATION);
        (self.shared.checker.admits(users, header, self.seat.client)).await
    }
}
