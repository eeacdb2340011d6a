# yaml-language-server: $schema=schema.json
# For a first install: findings go to the log, the metrics and the API server's audit log, and no write is refused.
version: 1
mode: audit

# Only objects that opt in by label are changed.
mutations:
  external-dns-ttl: false
  etcd-peer-service: false
