"""The kinds of block, by their path below a version: their fields and defaults.

Which fields exist, and which come back as strings, is from go-fastly's recordings. A default that no recording shows is
from Fastly's API reference, as go-fastly's comments quote it, or else assumed.
"""

from dataclasses import dataclass

from clouds.fastly.forms import BLANK, FLAG, Field, Fields, boolean, choice, never_blank, number, text, texts


@dataclass(frozen=True)
class Kind:
    record: str  # its name in errors
    listed_as: str | None = None  # its key in /details
    fields: Fields | None = None  # None stores whatever is sent
    required: tuple[str, ...] = ()
    quotes_version: bool = False
    has_id: bool = False
    fixed: tuple[str, ...] = ()  # the fields that an update leaves as they are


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
CONDITION = {
    **dict.fromkeys(["name", "statement"], text()),
    "type": choice("REQUEST RESPONSE CACHE PREFETCH"),
    "priority": number(100, quoted=True),
    "comment": BLANK,
}
HEADER = {
    **dict.fromkeys(["name", "dst", "src", "request_condition", "cache_condition", "response_condition"], text()),
    **dict.fromkeys(["regex", "substitution"], BLANK),
    "action": choice("set append delete regex regex_repeat"),
    "type": choice("request fetch cache response"),
    "ignore_if_set": FLAG,
    "priority": number(100, quoted=True),
}
REQUEST_SETTING = {
    **dict.fromkeys(["name", "default_host", "hash_keys"], text()),
    **dict.fromkeys(["bypass_busy_wait", "force_miss", "force_ssl", "geo_headers", "timer_support"], FLAG),
    "action": choice("lookup pass", cleared=""),
    "xff": never_blank(choice("clear leave append append_all overwrite")),  # assumed: no client sends it blank
    "max_stale_age": number(60, quoted=True),
    "request_condition": BLANK,
}
RESPONSE_OBJECT = {
    **dict.fromkeys(["name", "content", "content_type"], text()),
    **dict.fromkeys(["request_condition", "cache_condition"], BLANK),
    "status": number(200, quoted=True),
    "response": text(default="Ok", cleared=""),
}
CACHE_SETTING = {
    **dict.fromkeys(["ttl", "stale_ttl"], number(None, quoted=True)),
    "name": text(),
    "action": choice("cache pass restart deliver"),
    "cache_condition": BLANK,
}
HEALTHCHECK = {
    **dict.fromkeys(["name", "host", "path"], text()),
    **dict.fromkeys(["check_interval", "timeout"], number(5000)),
    **dict.fromkeys(["initial", "threshold"], number(3)),
    "window": number(5),
    "expected_response": number(200),
    "http_version": text(default="1.1"),
    "method": text(default="HEAD"),
    "headers": Field(texts(r"[^:\s]+:.*").parse, []),  # assumed: no client sends an empty list, so it is refused
    "comment": BLANK,
}
DIRECTOR = {
    **dict.fromkeys(["name", "shield"], text()),
    "comment": BLANK,
    "quorum": number(75, high=100),
    "retries": number(5),
    "type": number(1, low=1, high=4),
    "capacity": number(100),
}
# gzips/create_omissions.yaml. The original provider's comments say that a blank one becomes the default too.
GZIP_EXTENSIONS = "css js html eot ico otf ttf json"
GZIP_TYPES = (
    "text/html application/x-javascript text/css application/javascript text/javascript application/json"
    " application/vnd.ms-fontobject application/x-font-opentype application/x-font-truetype application/x-font-ttf"
    " application/xml font/eot font/opentype font/otf image/svg+xml image/vnd.microsoft.icon text/plain text/xml"
)
GZIP = {
    "name": text(),
    "cache_condition": BLANK,
    "extensions": text(default=GZIP_EXTENSIONS, cleared=GZIP_EXTENSIONS),
    "content_types": text(default=GZIP_TYPES, cleared=GZIP_TYPES),
}
RATE_LIMITER = {
    **dict.fromkeys(["uri_dictionary_name", "response_object_name", "logger_type"], never_blank(text())),  # assumed
    **dict.fromkeys(["name", "response[content]", "response[content_type]"], text()),
    **dict.fromkeys(["rps_limit", "window_size", "penalty_box_duration", "response[status]"], number(None)),
    "action": choice("log_only response response_object"),
    "http_methods": texts("[A-Z]+"),
    "client_key": texts(r"\S+"),
    "feature_revision": number(1),
}
LOGGER = {
    "name": text(),
    "response_condition": BLANK,
    "format": text(default='%h %l %u %t "%r" %>s %b', cleared=""),
    "format_version": number(2, low=1, high=2, quoted=True),
    # Only a JSON null resets it: go-fastly's pull request 839, and s3s/update2.yaml.
    "placement": never_blank(choice("none waf_debug")),
    "log_processing_region": choice("none us eu", "none"),
}
MESSAGE_TYPES = "classic loggly logplex blank"
TLS = dict.fromkeys(["tls_ca_cert", "tls_client_cert", "tls_client_key", "tls_hostname"], text())
BATCHES = dict.fromkeys(["request_max_bytes", "request_max_entries"], number(0))
BUCKET = {
    **LOGGER,
    **dict.fromkeys(["bucket_name", "public_key"], text()),
    "secret_key": text(cleared=""),
    "path": text(),
    "period": number(3600, quoted=True),
    "gzip_level": number(0, high=9, quoted=True),
    "compression_codec": choice("zstd snappy gzip"),
    "timestamp_format": text(default="%Y-%m-%dT%H:%M:%S.000"),
    "message_type": choice(MESSAGE_TYPES, "blank"),
}
S3 = {
    **BUCKET,
    **dict.fromkeys(["access_key", "iam_role"], text(cleared="")),
    "server_side_encryption_kms_key_id": text(),
    "domain": text(default="s3.amazonaws.com"),
    "file_max_bytes": number(0, high=2**63 - 1),
    "server_side_encryption": choice("AES256 aws:kms"),
    "redundancy": choice(
        "standard intelligent_tiering standard_ia onezone_ia glacier_ir glacier deep_archive reduced_redundancy"
    ),
    "acl": choice(
        "private public-read public-read-write aws-exec-read authenticated-read"
        " bucket-owner-read bucket-owner-full-control"
    ),
}
GCS = {**BUCKET, **dict.fromkeys(["user", "account_name", "project_id"], text())}
BIGQUERY = {
    **LOGGER,
    **dict.fromkeys(["user", "account_name", "project_id", "dataset", "table"], text()),
    "secret_key": Field(str.strip),  # bigqueries/create.yaml
    "template_suffix": text(cleared=""),
}
DATADOG = {**LOGGER, "token": text(), "region": text(default="US")}
SPLUNK = {**LOGGER, **TLS, **BATCHES, "url": text(), "token": text(), "use_tls": FLAG}
HTTPS = {
    **LOGGER,
    **TLS,
    **BATCHES,
    **dict.fromkeys(["content_type", "header_name", "header_value"], text()),
    "url": text("https://.+"),
    "method": choice("POST PUT", "POST"),
    "json_format": choice("0 1 2", "0"),
    "message_type": choice(MESSAGE_TYPES, "blank"),
    "period": number(5),
    "gzip_level": number(0, high=9),
    "compression_codec": choice("zstd snappy gzip"),
    "add_batch_size_header": boolean(False),
}
SYSLOG = {
    **LOGGER,
    **TLS,
    **dict.fromkeys(["address", "hostname", "ipv4", "token", "public_key"], text()),
    "port": number(514, high=65535, quoted=True),
    "message_type": choice(MESSAGE_TYPES, "classic"),
    "use_tls": FLAG,
}
VCL = {"name": text(), "content": BLANK, "main": boolean(False)}
SNIPPET = {
    "name": text(),
    "content": BLANK,
    "type": choice("init recv hash hit miss pass fetch error deliver log none"),
    "priority": number(100, quoted=True),
    "dynamic": choice("0 1"),
}
LOGGERS: dict[str, tuple[Fields, tuple[str, ...]]] = {
    "s3": (S3, ("bucket_name",)),
    "gcs": (GCS, ("bucket_name",)),
    "bigquery": (BIGQUERY, ("project_id", "dataset", "table")),
    "datadog": (DATADOG, ("token",)),
    "splunk": (SPLUNK, ("url", "token")),
    "https": (HTTPS, ("url",)),
    "syslog": (SYSLOG, ("address",)),
}
OTHER_LOGGERS = """
    azureblob cloudfiles digitalocean elasticsearch ftp grafanacloudlogs heroku honeycomb kafka kinesis logentries
    loggly logshuttle newrelic newrelicotlp openstack papertrail pubsub scalyr sftp sumologic
"""

KINDS = {
    "domain": Kind("Domain", "domains", DOMAIN),
    "backend": Kind("Backend", "backends", BACKEND, ("address",)),
    "vcl": Kind("Vcl", "vcls", VCL, ("content",)),
    "snippet": Kind(
        "Snippet", "snippets", SNIPPET, ("type", "dynamic"), quotes_version=True, has_id=True, fixed=("dynamic",)
    ),
    "acl": Kind("ACL", "acls", {"name": text(r"[A-Za-z][\w ]*")}, quotes_version=True, has_id=True),
    "cache_settings": Kind("CacheSettings", "cache_settings", CACHE_SETTING, quotes_version=True),
    # The original provider's comments and documents say that these two fields cannot be updated.
    "condition": Kind("Condition", "conditions", CONDITION, ("statement", "type"), True, fixed=("type",)),
    "dictionary": Kind(
        "Dictionary", "dictionaries", {"name": text(), "write_only": boolean(False)}, has_id=True, fixed=("write_only",)
    ),
    "director": Kind("Director", "directors", DIRECTOR, fixed=("name",)),  # directors/update.yaml
    "gzip": Kind("Gzip", "gzips", GZIP, quotes_version=True),
    "header": Kind("Header", "headers", HEADER, ("action", "type", "dst"), quotes_version=True),
    "healthcheck": Kind("Healthcheck", "healthchecks", HEALTHCHECK),
    "rate-limiters": Kind("RateLimiter", None, RATE_LIMITER, ("action", "client_key", "http_methods"), has_id=True),
    "request_settings": Kind("RequestSettings", "request_settings", REQUEST_SETTING, quotes_version=True),
    "response_object": Kind("ResponseObject", "response_objects", RESPONSE_OBJECT, quotes_version=True),
    "wordpress": Kind("Wordpress", "wordpress"),
    **{f"logging/{name}": Kind("logging_syslog", None, *rules, quotes_version=True) for name, rules in LOGGERS.items()},
    **{f"logging/{name}": Kind("logging_syslog", quotes_version=True) for name in OTHER_LOGGERS.split()},
}

# Each field that names other blocks, and their kind.
REFERENCES = {
    **dict.fromkeys(["request_condition", "cache_condition", "response_condition"], "condition"),
    "healthcheck": "healthcheck",
    "backends": "backend",
    "response_object_name": "response_object",
    "uri_dictionary_name": "dictionary",
}
