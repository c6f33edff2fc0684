//! The routes: `/metrics`, `/-/healthy` and `/-/ready`, each for GET and HEAD.

use bytes::Bytes;
use http_body_util::Full;
use hyper::header::{ALLOW, CONTENT_ENCODING, CONTENT_TYPE, HeaderValue, VARY};
use hyper::{Method, Request, Response, StatusCode};

use super::negotiation;
use crate::cache::Published;

pub fn respond<B>(request: &Request<B>, published: &Published) -> Response<Full<Bytes>> {
    if !matches!(*request.method(), Method::GET | Method::HEAD) {
        let mut response = text(
            StatusCode::METHOD_NOT_ALLOWED,
            "only GET and HEAD are allowed\n",
        );
        response
            .headers_mut()
            .insert(ALLOW, HeaderValue::from_static("GET, HEAD"));
        return response;
    }
    match request.uri().path() {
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

fn text(status: StatusCode, body: &'static str) -> Response<Full<Bytes>> {
    let mut response = Response::new(body.into());
    *response.status_mut() = status;
    response.headers_mut().insert(
        CONTENT_TYPE,
        HeaderValue::from_static("text/plain; charset=utf-8"),
    );
    response
}

fn metrics<B>(request: &Request<B>, published: &Published) -> Response<Full<Bytes>> {
    let format = negotiation::format(request.headers());
    let is_gzip = negotiation::accepts_gzip(request.headers());
    let mut response = Response::new(published.exposition.body(format, is_gzip).concat().into());
    let headers = response.headers_mut();
    headers.insert(
        CONTENT_TYPE,
        HeaderValue::from_static(format.content_type()),
    );
    headers.insert(VARY, HeaderValue::from_static("Accept, Accept-Encoding"));
    if is_gzip {
        headers.insert(CONTENT_ENCODING, HeaderValue::from_static("gzip"));
    }
    response
}
