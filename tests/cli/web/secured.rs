//! TLS, client certificates and passwords, and their renewal.

use std::io::{Read, Write};

use super::authority::{Authority, Folder, TLS, login, users};
use crate::support::{Reply, Server, eventually};

const MUTUAL: &str = "  client_auth_type: RequireAndVerifyClientCert\n  client_ca_file: ca.crt\n";

fn wait_for_log(server: &Server, message: &str) {
    eventually(message, || server.log().contains(message).then_some(()));
}

#[test]
fn a_password_guards_every_path() {
    let folder = Folder::new();
    let server = Server::start(&mut folder.command(users("pä:ss")));
    let right = login("prometheus:pä:ss");
    for path in ["/", "/metrics", "/-/healthy", "/-/ready", "/other"] {
        let request = format!("GET {path}");
        assert_ne!(server.request(&request, &right).status, 401);
        for wrong in [
            &login("prometheus:pä"),
            &login("other:pä:ss"),
            "Authorization: Basic !\r\n",
            &right.replace("Basic", "Bearer"),
            "",
        ] {
            let reply = server.request(&request, wrong);
            assert_eq!(reply.status, 401, "{path} {wrong}");
            assert!(reply.head.contains("www-authenticate: basic"));
        }
    }
}

#[test]
fn tls_serves_nothing_in_the_clear() {
    let folder = Folder::new();
    let server = Server::start(&mut folder.command(TLS.to_owned() + &users("secret")));
    assert!(server.log().contains("listening on https://127.0.0.1:"));
    let scrape = |headers: &str| folder.authority.scrape(&server, None, headers).unwrap();
    assert_eq!(
        [scrape(&login("prometheus:secret")), scrape("")],
        [200, 401]
    );
    let plain = server.request("GET /metrics", &login("prometheus:secret"));
    assert_eq!(
        (plain.status, plain.text()),
        (400, "this port needs https://\n")
    );
}

#[test]
fn the_versions_of_tls_can_be_narrowed() {
    let folder = Folder::new();
    for (setting, version) in [
        ("max_version: TLS12", rustls::ProtocolVersion::TLSv1_2),
        ("min_version: TLS13", rustls::ProtocolVersion::TLSv1_3),
    ] {
        let server = Server::start(&mut folder.command(format!("{TLS}  {setting}\n")));
        let mut stream = folder.authority.connect(&server, None);
        assert_eq!(Reply::over(&mut stream, "GET /", "").unwrap().status, 200);
        assert_eq!(stream.conn.protocol_version(), Some(version));
    }
}

#[test]
fn a_client_certificate_must_be_valid_and_have_an_allowed_name() {
    let folder = Folder::new();
    let names = "  client_allowed_sans: [Prometheus.example.org, 192.0.2.7]\n";
    let server = Server::start(&mut folder.command([TLS, MUTUAL, names].concat()));
    let authority = &folder.authority;
    for (identity, status) in [
        (Some(authority.issue("prometheus.example.org")), Some(200)),
        (Some(authority.issue("192.0.2.7")), Some(200)),
        (Some(authority.issue("laptop.example.org")), Some(403)),
        (Some(authority.issue("*.example.org")), Some(403)),
        (Some(authority.issue_until("192.0.2.7", 2001)), None),
        (Some(Authority::new().issue("192.0.2.7")), None),
        (None, None),
    ] {
        assert_eq!(
            authority.scrape(&server, identity.as_ref(), "").ok(),
            status
        );
    }
}

#[test]
fn an_optional_client_certificate_is_still_verified() {
    let folder = Folder::new();
    let optional = MUTUAL.replace("RequireAndVerifyClientCert", "VerifyClientCertIfGiven");
    let server = Server::start(&mut folder.command([TLS, &optional].concat()));
    let stranger = Authority::new().issue("stranger");
    assert_eq!(folder.authority.scrape(&server, None, "").unwrap(), 200);
    assert!(
        folder
            .authority
            .scrape(&server, Some(&stranger), "")
            .is_err()
    );
}

#[test]
fn a_certificate_is_renewed_and_a_bad_renewal_changes_nothing() {
    let folder = Folder::new();
    let server = Server::start(&mut folder.command(TLS));
    let (old, new) = (&folder.authority, Authority::new());
    let identity = new.issue("localhost");

    folder.write("server.crt", &identity.certificate);
    wait_for_log(&server, "the key does not belong");
    assert_eq!(old.scrape(&server, None, "").unwrap(), 200);
    folder.install(&new.issue_until("localhost", 2001));
    wait_for_log(&server, "expired at 2001-01-01");
    assert_eq!(old.scrape(&server, None, "").unwrap(), 200);

    folder.install(&identity);
    eventually("the new certificate", || new.scrape(&server, None, "").ok());
    assert!(old.scrape(&server, None, "").is_err());
}

#[test]
fn an_expired_certificate_is_reported_and_can_be_replaced() {
    let folder = Folder::new();
    folder.install(&folder.authority.issue_until("localhost", 2001));
    let server = Server::start(&mut folder.command(TLS));
    wait_for_log(
        &server,
        "the TLS certificate expired at 2001-01-01T00:00:00Z",
    );
    folder.install(&folder.authority.issue("localhost"));
    wait_for_log(&server, "TLS with a certificate valid until 2999-01-01");
    assert_eq!(folder.authority.scrape(&server, None, "").unwrap(), 200);
}

#[test]
fn a_changed_password_ends_the_old_one_and_its_connections() {
    let folder = Folder::new();
    let server = Server::start(&mut folder.command(users("old")));
    let status = |password| {
        server
            .request("GET /", &login(&format!("prometheus:{password}")))
            .status
    };
    assert_eq!(["old", "new"].map(status), [200, 401]);
    let request = format!("GET /-/healthy HTTP/1.1\r\n{}\r\n", login("prometheus:old"));
    let mut kept = super::sent(&server, &request);
    kept.peek(&mut [0]).unwrap();

    folder.write("web.yml", users("new"));
    let mut replies = String::new();
    kept.read_to_string(&mut replies).unwrap();
    assert!(replies.ends_with("healthy\n"));
    assert_eq!(["old", "new"].map(status), [401, 200]);
}

#[test]
fn a_renewal_spares_a_connection_that_has_not_had_its_answer() {
    let folder = Folder::new();
    let server = Server::start(&mut folder.command(TLS));
    let mut stream = folder.authority.connect(&server, None);
    stream.flush().unwrap();
    folder.install(&folder.authority.issue("localhost"));
    wait_for_log(&server, "renewed");
    assert_eq!(Reply::over(stream, "GET /", "").unwrap().status, 200);
}

#[test]
fn no_renewal_removes_a_protection() {
    let folder = Folder::new();
    let users = users("secret");
    let server = Server::start(&mut folder.command([TLS, MUTUAL, &users].concat()));
    let client = folder.authority.issue("prometheus");
    let is_unchanged_after = |message| {
        wait_for_log(&server, message);
        let scrape = |identity, headers| folder.authority.scrape(&server, identity, headers).ok();
        let right = login("prometheus:secret");
        assert_eq!(scrape(Some(&client), &right), Some(200));
        assert_eq!(
            (scrape(Some(&client), ""), scrape(None, &right)),
            (Some(401), None)
        );
    };
    for (configuration, message) in [
        (String::new(), "nothing is set"),
        (users.clone(), "turning TLS on or off needs a restart"),
        (
            [TLS, MUTUAL].concat(),
            "turning passwords off needs a restart",
        ),
        (
            [TLS, &users].concat(),
            "client certificates needs a restart",
        ),
    ] {
        folder.write("web.yml", configuration);
        is_unchanged_after(message);
    }
    std::fs::remove_file(folder.path("web.yml")).unwrap();
    is_unchanged_after("cannot read");
}
