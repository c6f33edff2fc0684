//! What each request is answered with.

use std::io::Read;

use flate2::read::GzDecoder;

use super::{demo, sent};
use crate::support::{Cluster, Server, eventually, only};

const PROMETHEUS_2: &str = "application/openmetrics-text;version=1.0.0,application/openmetrics-text;\
    version=0.0.1;q=0.75,text/plain;version=0.0.4;q=0.5,*/*;q=0.1";
const PROMETHEUS_3: &str = "application/vnd.google.protobuf;proto=io.prometheus.client.MetricFamily;\
    encoding=delimited;q=0.6,application/openmetrics-text;version=1.0.0;escaping=allow-utf-8;q=0.5,\
    text/plain;version=1.0.0;q=0.3,*/*;q=0.1";

#[test]
fn the_format_is_negotiated_by_weight() {
    let server = Server::ready(&mut demo());
    for (accept, is_open_metrics) in [
        (PROMETHEUS_2, true),
        (PROMETHEUS_3, true),
        ("Application/OpenMetrics-Text", true),
        ("application/openmetrics-text; q=0.4, text/plain", false),
        ("application/openmetrics-text;q=0", false),
        ("text/html,*/*;q=0.8", false),
        ("", false),
    ] {
        let reply = server.request("GET /metrics?x=1", &format!("Accept: {accept}\r\n"));
        let content_type = match is_open_metrics {
            true => "content-type: application/openmetrics-text; version=1.0.0",
            false => "content-type: text/plain; version=0.0.4",
        };
        assert!(
            reply.head.contains(content_type),
            "{accept}: {}",
            reply.head
        );
        assert_eq!(reply.text().ends_with("\n# EOF\n"), is_open_metrics);
    }
}

#[test]
fn gzip_holds_the_same_text_and_is_sent_only_where_accepted() {
    let server = Server::ready(&mut demo());
    for accept in ["*/*", PROMETHEUS_2] {
        for (encoding, is_gzip) in [
            ("gzip", true),
            ("br, GZIP;q=0.5", true),
            ("*", true),
            ("gzip;q=0, *", false),
            ("identity", false),
        ] {
            let plain = format!("Accept: {accept}\r\n");
            let encoded = format!("{plain}Accept-Encoding: {encoding}\r\n");
            // A poll may end between the two requests.
            eventually("the same text twice", || {
                let reply = server.request("GET /metrics", &encoded);
                assert_eq!(reply.head.contains("content-encoding: gzip"), is_gzip);
                let mut text = Vec::new();
                match is_gzip {
                    true => GzDecoder::new(&reply.body[..]).read_to_end(&mut text),
                    false => (&reply.body[..]).read_to_end(&mut text),
                }
                .unwrap();
                (text == server.request("GET /metrics", &plain).body).then_some(())
            });
        }
    }
}

#[test]
fn head_gives_the_headers_of_get_and_no_body() {
    let server = Server::ready(&mut demo());
    for path in ["/", "/metrics", "/-/healthy", "/-/ready"] {
        eventually("the same length twice", || {
            let get = server.request(&format!("GET {path}"), "");
            let head = server.request(&format!("HEAD {path}"), "");
            assert_eq!((get.status, head.status, head.body.len()), (200, 200, 0));
            let length = format!("content-length: {}\r\n", get.body.len());
            assert!(get.head.contains(&length), "{}", get.head);
            head.head.contains(&length).then_some(())
        });
    }
}

#[test]
fn other_paths_and_methods_are_refused() {
    let server = Server::start(&mut demo());
    let missing = server.request("GET /metric", "");
    assert_eq!(missing.status, 404);
    assert!(missing.text().contains("/metrics"));
    let posted = server.request("POST /metrics", "");
    assert_eq!(posted.status, 405);
    assert!(posted.head.contains("allow: get, head"));
}

#[test]
fn it_is_healthy_at_once_and_ready_after_the_first_attempt_even_if_that_fails() {
    let cluster = Cluster::default();
    cluster.script(
        "sdiag",
        r#"until [ -e "$dir/go.txt" ]; do sleep 0.05; done; exit 1"#,
    );
    let server = Server::start(cluster.live("serve").args(only(&["scheduler"])));
    let status = |path| server.request(&format!("GET {path}"), "").status;
    assert_eq!(
        ["/-/healthy", "/metrics", "/-/ready"].map(status),
        [200, 200, 503]
    );
    cluster.answer("go", "");
    eventually("readiness", || (status("/-/ready") == 200).then_some(()));
    server
        .metrics()
        .assert(&[("slurm_exporter_poll_success", 0.0)]);
}

#[test]
fn one_connection_serves_several_requests_after_the_client_has_stopped_writing() {
    let server = Server::start(&mut demo());
    let mut stream = sent(&server, &"GET /-/healthy HTTP/1.1\r\n\r\n".repeat(3));
    stream.shutdown(std::net::Shutdown::Write).unwrap();
    let mut replies = String::new();
    stream.read_to_string(&mut replies).unwrap();
    assert_eq!(replies.matches("200 OK").count(), 3);
}
