//! The web configuration as people write it, well or badly.

use std::net::TcpListener;

use super::authority::{Folder, TLS, login, users};
use crate::support::{Run, Server};

/// The message for a bad file. The port is taken, so that a file that passed could not serve on.
fn refusal(folder: &Folder, configuration: impl AsRef<[u8]>) -> String {
    let occupant = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = format!("--web.listen-address={}", occupant.local_addr().unwrap());
    let run = Run::of(folder.command(configuration).arg(address));
    run.failed_with("in the web configuration");
    run.stderr
}

fn indented(pem: &str) -> String {
    format!("|\n    {}\n", pem.trim().replace('\n', "\n    "))
}

#[test]
fn a_bad_file_is_refused_with_its_cause() {
    let folder = Folder::new();
    let tls = |line: &str| format!("{TLS}  {line}\n");
    let mutual = "client_auth_type: RequireAndVerifyClientCert";
    folder.write("huge", vec![b'\n'; 5 << 20]);
    for (configuration, cause) in [
        ("# to do\n".into(), "nothing is set"),
        (
            "tls_server_config:\n".into(),
            "tls_server_config needs indented",
        ),
        (
            format!("{TLS}basic_auth_users:\n"),
            "basic_auth_users needs indented",
        ),
        (
            TLS.replace("tls_server", "tls"),
            "not supported: tls_config.",
        ),
        (
            format!("{TLS}rate_limit: {{burst: 1}}"),
            "not supported: rate_limit.",
        ),
        (
            tls("cipher_suites: []"),
            "not supported: tls_server_config.cipher_suites.",
        ),
        (
            "http_server_config: {headers: {Server: x}}".into(),
            "not supported: http_server_config.headers.Server.",
        ),
        (
            "http_server_config: {http2: true}".into(),
            "http2 can only be false",
        ),
        (
            "http_server_config: {headers: {X-Frame-Options: deny.}}".into(),
            "must be deny or sameorigin",
        ),
        (tls("key_file: again"), "not valid YAML at line 4"),
        (
            tls("min_version: TLS10"),
            "min_version must be one of TLS12, TLS13",
        ),
        (
            tls("min_version: TLS13\n  max_version: TLS12"),
            "above max_version",
        ),
        (
            tls("client_auth_type: RequireAnyClientCert"),
            "client_auth_type must be one of",
        ),
        (
            tls("client_ca_file: ca.crt"),
            "client_ca_file needs client_auth_type",
        ),
        (
            tls("client_allowed_sans: [a]"),
            "client_allowed_sans needs client_auth_type",
        ),
        (
            tls("client_allowed_sans:"),
            "client_allowed_sans must be a list",
        ),
        (tls(mutual), "client_ca_file is missing"),
        (tls("cert: text"), "not both"),
        (
            TLS.replace("server.key", "absent.key"),
            "absent.key: No such file",
        ),
        (TLS.replace("server.key", "."), "not a regular file"),
        (TLS.replace("server.key", "huge"), "limit of 4 MiB"),
        (
            TLS.replace("server.key", "ca.crt"),
            "no complete unencrypted private key",
        ),
        (
            TLS.replace("server.crt", "ca.crt"),
            "the key does not belong",
        ),
        (
            users("x").replace("$04$", "$31$"),
            "prometheus must have a bcrypt cost from 4 to 16",
        ),
    ] {
        let message = refusal(&folder, &configuration);
        assert!(message.contains(cause), "{configuration}\n{message}");
    }
    assert!(refusal(&folder, b"\xff\xfet\0").contains("UTF-8"));
}

#[test]
fn no_message_holds_a_key_a_hash_or_a_password() {
    let folder = Folder::new();
    let identity = folder.authority.issue("localhost");
    let key = &identity.key;
    let hash = bcrypt::hash("secret", 4).unwrap();
    let body = key.lines().nth(1).unwrap();
    folder.write("broken.key", key.replacen("-----\n", "", 1));
    for configuration in [
        key.clone(),
        format!("prometheus:{hash}"),
        format!("basic_auth_users: {hash}"),
        format!("basic_auth_users:\n  prometheus:{hash}\n  other: {hash}"),
        format!("basic_auth_users: {{prometheus:{hash}}}"),
        format!("basic_auth_users:\n  {hash}: prometheus"),
        format!("basic_auth_users:\n  prometheus: \"{hash}"),
        format!("basic_auth_users:\n  prometheus: {hash}x"),
        format!("basic_auth_users:\n  a: {hash}\n\tb: {hash}"),
        "basic_auth_users:\n  prometheus: hunter2".into(),
        TLS.replace("server.key", &indented(key)),
        TLS.replace("server.key", body),
        TLS.replace("server.key", "broken.key"),
        TLS.replace("_file: server.key", &format!(": |\n{key}")),
        TLS.replace("_file: server.crt", &format!(": {}", indented(key))),
        format!("{TLS}  min_version: {hash}"),
    ] {
        let message = refusal(&folder, &configuration);
        for secret in [&hash[30..50], &body[40..], "hunter2"] {
            assert!(!message.contains(secret), "{message}");
        }
    }
}

#[test]
fn a_file_from_another_editor_with_everything_in_place_works() {
    let folder = Folder::new();
    let identity = folder.authority.issue("localhost");
    let configuration = format!(
        "\u{feff}---\n# Exporters\nTLS_Server_Config:  \n  cert: {}  key: {}  cert_file: ''\n  \
         min_version: tls12\n  client_auth_type: ''\n\n{}",
        indented(&identity.certificate),
        indented(&identity.key),
        users("secret").replace("prometheus", "007"),
    );
    let server = Server::start(&mut folder.command(configuration.replace('\n', "\r\n")));
    let status = folder.authority.scrape(&server, None, &login("007:secret"));
    assert_eq!(status.unwrap(), 200);
}

#[test]
fn a_sites_headers_are_added_and_cannot_loosen_the_pages_policy() {
    let folder = Folder::new();
    let configuration = "http_server_config:\n  http2: false\n  headers:\n    \
        Strict-Transport-Security: max-age=60\n    Content-Security-Policy: default-src *\n";
    let server = Server::start(&mut folder.command(configuration));
    let head = server.request("GET /", "").head;
    for header in [
        "strict-transport-security: max-age=60",
        "content-security-policy: default-src *",
        "content-security-policy: default-src 'none'",
    ] {
        assert!(head.contains(header), "{head}");
    }
}
