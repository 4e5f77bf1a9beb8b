//! The loggers. Another one takes a struct here and a line in `VCL_KINDS`.

use tfwasm_sdk::prelude::*;

use super::log_formats;

/// What every logger has. One with another default `format` declares that again, after this.
#[derive(Schema)]
struct Logger {
    /// A name that no other logger has.
    #[tf(key)]
    name: String,
    /// The pattern of a log line.
    #[tf(default = log_formats::STANDARD, max_length = 12288)]
    format: String,
    /// The version of that pattern's syntax.
    #[tf(default = 2, min = 1, max = 2)]
    format_version: u32,
    /// With `none`, the generated VCL does not log, and your own does.
    #[tf(optional, one_of = "none")]
    placement: String,
    /// The name of the `condition` under which a request is logged.
    #[tf(optional)]
    response_condition: String,
    /// Where Fastly processes the logs.
    #[tf(default = "none", one_of = "none, us, eu")]
    processing_region: String,
}

#[derive(Schema)]
struct Compression {
    /// How hard to compress, from 1 to 9; 0 and -1 do not. Not with `compression_codec`.
    #[tf(default = -1, min = -1, max = 9)]
    gzip_level: i64,
    /// How to compress.
    #[tf(optional, one_of = "zstd, snappy, gzip")]
    compression_codec: String,
}

#[derive(Schema)]
struct Files {
    /// The bucket that receives the logs.
    bucket_name: String,
    /// What the files' names start with.
    #[tf(optional)]
    path: String,
    /// Seconds between two files.
    #[tf(default = 3600)]
    period: u32,
    /// The `strftime` pattern of the time in the files' names.
    #[tf(default = "%Y-%m-%dT%H:%M:%S.000")]
    timestamp_format: String,
    /// What each line is prefixed with.
    #[tf(default = "classic", one_of = "classic, loggly, logplex, blank")]
    message_type: String,
}

#[derive(Schema)]
struct SharedS3 {
    #[tf(flatten)]
    files: Files,
    /// The id of an AWS access key that may write there. Unset, it comes from `FASTLY_S3_ACCESS_KEY`.
    #[tf(sensitive, default_from = "s3_access_key")]
    s3_access_key: String,
    /// That key's secret. Unset, it comes from `FASTLY_S3_SECRET_KEY`.
    #[tf(sensitive, default_from = "s3_secret_key")]
    s3_secret_key: String,
    /// The S3 endpoint of the bucket's region.
    #[tf(default = "s3.amazonaws.com")]
    domain: String,
    /// The S3 storage class.
    #[tf(optional)]
    #[tf(one_of = "standard, intelligent_tiering, standard_ia, onezone_ia, glacier_ir, glacier, deep_archive, \
                   reduced_redundancy")]
    redundancy: String,
}

#[derive(Schema)]
pub struct S3 {
    #[tf(flatten)]
    logger: Logger,
    #[tf(flatten)]
    shared: SharedS3,
    #[tf(flatten)]
    compression: Compression,
    /// The ARN of a role for Fastly to assume, in place of the keys. Unset, it comes from `FASTLY_S3_IAM_ROLE`.
    #[tf(default_from = "s3_iam_role")]
    s3_iam_role: String,
    /// The canned access list of each file.
    #[tf(optional)]
    #[tf(one_of = "private, public-read, public-read-write, aws-exec-read, authenticated-read, bucket-owner-read, \
                   bucket-owner-full-control")]
    acl: String,
    /// How S3 encrypts the files.
    #[tf(optional, one_of = "AES256, aws:kms")]
    server_side_encryption: String,
    /// The KMS key for `aws:kms`.
    #[tf(optional)]
    server_side_encryption_kms_key_id: String,
    /// A PGP key with which Fastly encrypts the files before it sends them.
    #[tf(optional, equivalence = "trimmed")]
    public_key: String,
    /// The largest file, in bytes: at least 1048576, or 0 for no limit.
    #[tf(optional, min = 0)]
    file_max_bytes: i64,
}

#[derive(Schema)]
pub struct S3V1 {
    /// A name that no other logger has.
    #[tf(key)]
    name: String,
    /// The name of the condition under which a request is logged.
    #[tf(optional)]
    response_condition: String,
    #[tf(flatten)]
    shared: SharedS3,
    /// How hard to compress, from 1 to 9; 0 does not.
    #[tf(default = 0, min = 0, max = 9)]
    gzip_level: i64,
    /// The pattern of a log line.
    #[tf(default = "%h %l %u %t %r %>s")]
    format: String,
    /// The version of that pattern's syntax.
    #[tf(default = 1, min = 1, max = 2)]
    format_version: u32,
    /// Where the generated VCL logs. With `none`, your own VCL does.
    #[tf(optional, one_of = "none, waf_debug")]
    placement: String,
}

#[derive(Schema)]
pub struct Gcs {
    #[tf(flatten)]
    logger: Logger,
    #[tf(flatten)]
    files: Files,
    #[tf(flatten)]
    compression: Compression,
    /// The id of the Google Cloud project.
    #[tf(optional)]
    project_id: String,
    /// The name of a service account for Fastly to act as. Unset, it comes from `FASTLY_GCS_ACCOUNT_NAME`.
    #[tf(default_from = "gcs_account_name")]
    account_name: String,
    /// The email address of a service account. Unset, it comes from `FASTLY_GCS_EMAIL`.
    #[tf(default_from = "gcs_email")]
    user: String,
    /// That account's private key. Unset, it comes from `FASTLY_GCS_SECRET_KEY`.
    #[tf(sensitive, default_from = "gcs_secret_key")]
    secret_key: String,
}

#[derive(Schema)]
pub struct BigQuery {
    #[tf(flatten)]
    logger: Logger,
    /// The pattern of a row, as JSON that fits the table.
    #[tf(default = log_formats::BIGQUERY, max_length = 12288)]
    format: String,
    /// The id of the Google Cloud project.
    project_id: String,
    /// The dataset that holds the table.
    dataset: String,
    /// The table that receives the logs.
    table: String,
    /// A suffix for the table's name, which may hold `strftime` patterns.
    #[tf(optional)]
    template: String,
    /// The name of a service account for Fastly to act as. Unset, it comes from `FASTLY_GCS_ACCOUNT_NAME`.
    #[tf(default_from = "gcs_account_name")]
    account_name: String,
    /// The email address of a service account. Unset, it comes from `FASTLY_BQ_EMAIL`.
    #[tf(sensitive, default_from = "bigquery_email")]
    email: String,
    /// That account's private key. Unset, it comes from `FASTLY_BQ_SECRET_KEY`.
    #[tf(sensitive, default_from = "bigquery_secret_key", equivalence = "trimmed")]
    secret_key: String,
}

#[derive(Schema)]
pub struct Datadog {
    #[tf(flatten)]
    logger: Logger,
    /// The pattern of a log line, as JSON.
    #[tf(default = log_formats::DATADOG, max_length = 12288)]
    format: String,
    /// A Datadog API key.
    #[tf(sensitive)]
    token: String,
    /// The Datadog site, such as `US` or `EU`.
    #[tf(default = "US")]
    region: String,
}

#[derive(Schema)]
pub struct Splunk {
    #[tf(flatten)]
    logger: Logger,
    /// The pattern of an event, as JSON.
    #[tf(default = log_formats::SPLUNK, max_length = 12288)]
    format: String,
    /// The URL of the HTTP Event Collector.
    url: String,
    /// The collector's token. Unset, it comes from `FASTLY_SPLUNK_TOKEN`.
    #[tf(sensitive, default_from = "splunk_token")]
    token: String,
    /// Whether to connect with TLS.
    #[tf(default = false)]
    use_tls: bool,
    /// The name that the collector's certificate must have.
    #[tf(optional)]
    tls_hostname: String,
    /// The authority that signs that certificate, as PEM. Unset, it comes from `FASTLY_SPLUNK_CA_CERT`.
    #[tf(default_from = "splunk_ca_cert")]
    tls_ca_cert: String,
    /// The certificate that Fastly shows, as PEM. Unset, it comes from `FASTLY_SPLUNK_CLIENT_CERT`.
    #[tf(default_from = "splunk_client_cert")]
    tls_client_cert: String,
    /// Its private key, as PEM. Unset, it comes from `FASTLY_SPLUNK_CLIENT_KEY`.
    #[tf(sensitive, default_from = "splunk_client_key")]
    tls_client_key: String,
}

#[derive(Schema)]
pub struct Https {
    #[tf(flatten)]
    logger: Logger,
    #[tf(flatten)]
    compression: Compression,
    /// Where to send the logs.
    #[tf(pattern = "https://.+")]
    url: String,
    /// The method to use.
    #[tf(default = "POST", one_of = "POST, PUT")]
    method: String,
    /// The `Content-Type` header to send.
    #[tf(optional)]
    content_type: String,
    /// The name of one more header to send.
    #[tf(optional)]
    header_name: String,
    /// That header's value.
    #[tf(optional)]
    header_value: String,
    /// How lines are joined: `0` as they are, `1` in a JSON array, `2` as JSON lines.
    #[tf(default = "0", one_of = "0, 1, 2")]
    json_format: String,
    /// What each line is prefixed with.
    #[tf(default = "blank", one_of = "classic, loggly, logplex, blank")]
    message_type: String,
    /// Seconds between two requests.
    #[tf(default = 5, min = 1)]
    period: u32,
    /// The most bytes in one request; 0 leaves it to Fastly.
    #[tf(optional)]
    request_max_bytes: u32,
    /// The most lines in one request; 0 leaves it to Fastly.
    #[tf(optional)]
    request_max_entries: u32,
    /// The name that the server's certificate must have.
    #[tf(optional)]
    tls_hostname: String,
    /// The authority that signs that certificate, as PEM.
    #[tf(optional, equivalence = "trimmed")]
    tls_ca_cert: String,
    /// The certificate that Fastly shows, as PEM.
    #[tf(optional, equivalence = "trimmed")]
    tls_client_cert: String,
    /// Its private key, as PEM.
    #[tf(optional, sensitive, equivalence = "trimmed")]
    tls_client_key: String,
}

#[derive(Schema)]
pub struct Syslog {
    #[tf(flatten)]
    logger: Logger,
    /// The server's hostname or IPv4 address.
    address: String,
    /// The server's port.
    #[tf(default = 514)]
    port: u16,
    /// A text to put before each line.
    #[tf(optional)]
    token: String,
    /// What each line is prefixed with.
    #[tf(default = "classic", one_of = "classic, loggly, logplex, blank")]
    message_type: String,
    /// Whether to connect with TLS.
    #[tf(default = false)]
    use_tls: bool,
    /// The name that the server's certificate must have.
    #[tf(optional)]
    tls_hostname: String,
    /// The authority that signs that certificate, as PEM. Unset, it comes from `FASTLY_SYSLOG_CA_CERT`.
    #[tf(default_from = "syslog_ca_cert")]
    tls_ca_cert: String,
    /// The certificate that Fastly shows, as PEM. Unset, it comes from `FASTLY_SYSLOG_CLIENT_CERT`.
    #[tf(default_from = "syslog_client_cert")]
    tls_client_cert: String,
    /// Its private key, as PEM. Unset, it comes from `FASTLY_SYSLOG_CLIENT_KEY`.
    #[tf(sensitive, default_from = "syslog_client_key")]
    tls_client_key: String,
}
