//! The routes: `/`, `/metrics`, `/-/healthy` and `/-/ready`, each for GET and HEAD.

use bytes::Bytes;
use hyper::header::{
    ALLOW, CACHE_CONTROL, CONTENT_ENCODING, CONTENT_SECURITY_POLICY, CONTENT_TYPE, HeaderName,
    HeaderValue, VARY, WWW_AUTHENTICATE, X_CONTENT_TYPE_OPTIONS,
};
use hyper::{Method, Request, Response, StatusCode};
use jiff::Timestamp;

use super::body::Pieces;
use super::{negotiation, status_page};
use crate::cache::{Published, Status};

/// Why a client is not served.
#[derive(Clone, Copy)]
pub enum Refusal {
    NotTls,
    Certificate,
    Password,
}

pub fn respond<B>(request: &Request<B>, published: &Published) -> Response<Pieces> {
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        let refusal = text(
            StatusCode::METHOD_NOT_ALLOWED,
            "only GET and HEAD are allowed\n",
        );
        return with(refusal, ALLOW, "GET, HEAD");
    }
    match request.uri().path() {
        "/" => page(&published.status),
        "/metrics" => metrics(request, published),
        "/-/healthy" => text(StatusCode::OK, "healthy\n"),
        "/-/ready" if published.status.is_ready() => text(StatusCode::OK, "ready\n"),
        "/-/ready" => text(
            StatusCode::SERVICE_UNAVAILABLE,
            "the first polls have not ended\n",
        ),
        _ => text(
            StatusCode::NOT_FOUND,
            "not found; the metrics are at /metrics\n",
        ),
    }
}

pub fn refuse(refusal: Refusal) -> Response<Pieces> {
    match refusal {
        Refusal::NotTls => text(StatusCode::BAD_REQUEST, "this port needs https://\n"),
        Refusal::Certificate => text(
            StatusCode::FORBIDDEN,
            "the client certificate has no name from client_allowed_sans\n",
        ),
        Refusal::Password => with(
            text(
                StatusCode::UNAUTHORIZED,
                "a valid user name and password are needed\n",
            ),
            WWW_AUTHENTICATE,
            "Basic realm=\"slurm-exporter\", charset=\"UTF-8\"",
        ),
    }
}

fn with(mut response: Response<Pieces>, name: HeaderName, value: &'static str) -> Response<Pieces> {
    let value = HeaderValue::from_static(value);
    response.headers_mut().insert(name, value);
    response
}

fn content(content_type: &'static str, pieces: &[Bytes]) -> Response<Pieces> {
    let response = Response::new(Pieces::new(pieces));
    let response = with(response, CONTENT_TYPE, content_type);
    // Metrics hold users' text, which no browser may take for a page.
    let response = with(response, X_CONTENT_TYPE_OPTIONS, "nosniff");
    with(response, CACHE_CONTROL, "no-store")
}

fn text(status: StatusCode, body: &'static str) -> Response<Pieces> {
    let mut response = content("text/plain; charset=utf-8", &[body.into()]);
    *response.status_mut() = status;
    response
}

fn page(status: &Status) -> Response<Pieces> {
    let html = status_page::render(status, Timestamp::now());
    let response = content("text/html; charset=utf-8", &[html.into()]);
    with(response, CONTENT_SECURITY_POLICY, &status_page::POLICY)
}

fn metrics<B>(request: &Request<B>, published: &Published) -> Response<Pieces> {
    let format = negotiation::format(request.headers());
    let is_gzip = negotiation::accepts_gzip(request.headers());
    let pieces = published.exposition.body(format, is_gzip);
    let response = content(format.content_type(), pieces);
    let response = with(response, VARY, "Accept, Accept-Encoding");
    if is_gzip {
        return with(response, CONTENT_ENCODING, "gzip");
    }
    response
}
