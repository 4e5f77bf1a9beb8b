"""The kinds of block, by their path below a version: their fields and defaults."""

from dataclasses import dataclass

from clouds.fastly.forms import BLANK, Fields, boolean, choice, number, text


@dataclass(frozen=True)
class Kind:
    record: str  # its name in errors
    listed_as: str | None = None  # its key in /details
    fields: Fields | None = None  # None stores whatever is sent
    required: tuple[str, ...] = ()
    quotes_version: bool = False


HOST = r"[A-Za-z0-9_-]+(\.[A-Za-z0-9_-]+)*\.?"
TLS_VERSION = choice("1 1.0 1.1 1.2 1.3")

DOMAIN = {"name": text(r"(\*|[A-Za-z0-9-]+)(\.[A-Za-z0-9-]+)+"), "comment": BLANK}
BACKEND = {
    **dict.fromkeys(["name", "healthcheck", "shield", "override_host", "share_key", "client_cert"], text()),
    **dict.fromkeys(["ssl_ca_cert", "ssl_client_cert", "ssl_client_key", "ssl_ciphers"], text()),
    **dict.fromkeys(["ssl_hostname", "ssl_cert_hostname", "ssl_sni_hostname"], text()),
    **dict.fromkeys(["keepalive_time", "max_lifetime", "max_use"], number(None)),
    **dict.fromkeys(["tcp_keepalive_interval", "tcp_keepalive_probes", "tcp_keepalive_time"], number(None)),
    **dict.fromkeys(["auto_loadbalance", "use_ssl", "prefer_ipv6"], boolean(False)),
    "address": text(f"{HOST}|[0-9A-Fa-f]*:[0-9A-Fa-f]*:[0-9A-Fa-f:.]*"),
    "comment": BLANK,
    "request_condition": BLANK,
    "port": number(80, high=65535),
    "weight": number(100),
    "max_conn": number(200),
    "error_threshold": number(0),
    "connect_timeout": number(1000),
    "first_byte_timeout": number(15000),
    "between_bytes_timeout": number(10000),
    "ssl_check_cert": boolean(True),
    "tcp_keepalive_enable": boolean(None),
    "min_tls_version": TLS_VERSION,
    "max_tls_version": TLS_VERSION,
}
S3 = {
    **dict.fromkeys(["name", "bucket_name", "access_key", "secret_key", "path", "public_key"], text()),
    "iam_role": text(),
    "domain": text(default="s3.amazonaws.com"),
    "response_condition": BLANK,
    "period": number(3600, quoted=True),
    "gzip_level": number(0, high=9, quoted=True),
    "file_max_bytes": number(0, high=2**63 - 1),
    "format": text(default='%h %l %u %t "%r" %>s %b', cleared=""),
    "format_version": number(2, low=1, high=2, quoted=True),
    "timestamp_format": text(default="%Y-%m-%dT%H:%M:%S.000"),
    "message_type": choice("classic loggly logplex blank", "blank"),
    "placement": choice("none waf_debug"),
    "compression_codec": choice("zstd snappy gzip"),
    "log_processing_region": choice("none us eu", "none"),
    "server_side_encryption": choice("AES256 aws:kms"),
    "server_side_encryption_kms_key_id": text(),
    "redundancy": choice(
        "standard intelligent_tiering standard_ia onezone_ia glacier_ir glacier deep_archive reduced_redundancy"
    ),
    "acl": choice(
        "private public-read public-read-write aws-exec-read authenticated-read"
        " bucket-owner-read bucket-owner-full-control"
    ),
}
VCL = {"name": text(), "content": BLANK, "main": boolean(False)}
SNIPPET = {
    "name": text(),
    "content": BLANK,
    "type": choice("init recv hash hit miss pass fetch error deliver log none"),
    "priority": number(100, quoted=True),
    "dynamic": choice("0 1"),
}
OTHER_LOGGERS = """
    azureblob bigquery cloudfiles datadog digitalocean elasticsearch ftp gcs grafanacloudlogs heroku honeycomb https
    kafka kinesis logentries loggly logshuttle newrelic newrelicotlp openstack papertrail pubsub scalyr sftp splunk
    sumologic syslog
"""

KINDS = {
    "domain": Kind("Domain", "domains", DOMAIN),
    "backend": Kind("Backend", "backends", BACKEND, ("address",)),
    "logging/s3": Kind("logging_syslog", None, S3, ("bucket_name",), quotes_version=True),
    "vcl": Kind("Vcl", "vcls", VCL, ("content",)),
    "snippet": Kind("Snippet", "snippets", SNIPPET, ("type", "dynamic"), quotes_version=True),
    "acl": Kind("Acl", "acls"),
    "cache_settings": Kind("CacheSettings", "cache_settings"),
    "condition": Kind("Condition", "conditions"),
    "dictionary": Kind("Dictionary", "dictionaries"),
    "director": Kind("Director", "directors"),
    "gzip": Kind("Gzip", "gzips"),
    "header": Kind("Header", "headers"),
    "healthcheck": Kind("Healthcheck", "healthchecks"),
    "rate-limiters": Kind("RateLimiter"),
    "request_settings": Kind("RequestSettings", "request_settings"),
    "response_object": Kind("ResponseObject", "response_objects"),
    "wordpress": Kind("Wordpress", "wordpress"),
    **{f"logging/{name}": Kind("logging_syslog", quotes_version=True) for name in OTHER_LOGGERS.split()},
}
