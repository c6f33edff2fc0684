tls_server_config:
  cert_file: server.crt
  key_file: "server.key"
  client_auth_type: RequireAndVerifyClientCert
  client_allowed_sans: [prometheus, 127.0.0.1]
  min_version: TLS12
http_server_config:
  headers: {X-Frame-Options: deny}
basic_auth_users:
  prometheus: $2y$04$aaaaaaaaaaaaaaaaaaaaaOaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaO
