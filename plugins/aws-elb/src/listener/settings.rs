//! The arguments that the API keeps as attributes. Each keeps its last value when it is unset.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::schema::{self, Mode};

use crate::attributes::Attributes;

#[derive(Schema)]
pub struct Settings {
    /// The seconds for which a TCP flow may be idle.
    #[tf(min = 60, max = 6000)]
    pub tcp_idle_timeout_seconds: Option<u32>,
    /// Whether responses have a `Server` header.
    routing_http_response_server_enabled: Option<bool>,
    /// Renames the header that gives targets the client's certificate chain.
    routing_http_request_x_amzn_mtls_clientcert_header_name: Option<String>,
    /// Renames the header that gives targets the issuer of the client's certificate.
    routing_http_request_x_amzn_mtls_clientcert_issuer_header_name: Option<String>,
    /// Renames the header that gives targets the client's own certificate.
    routing_http_request_x_amzn_mtls_clientcert_leaf_header_name: Option<String>,
    /// Renames the header that gives targets the serial number of the client's certificate.
    routing_http_request_x_amzn_mtls_clientcert_serial_number_header_name: Option<String>,
    /// Renames the header that gives targets the subject of the client's certificate.
    routing_http_request_x_amzn_mtls_clientcert_subject_header_name: Option<String>,
    /// Renames the header that gives targets the dates of the client's certificate.
    routing_http_request_x_amzn_mtls_clientcert_validity_header_name: Option<String>,
    /// Renames the header that gives targets the client's cipher suite.
    routing_http_request_x_amzn_tls_cipher_suite_header_name: Option<String>,
    /// Renames the header that gives targets the client's version of TLS.
    routing_http_request_x_amzn_tls_version_header_name: Option<String>,
    /// The `Access-Control-Allow-Credentials` header to add to each response.
    routing_http_response_access_control_allow_credentials_header_value: Option<String>,
    /// The `Access-Control-Allow-Headers` header to add to each response.
    routing_http_response_access_control_allow_headers_header_value: Option<String>,
    /// The `Access-Control-Allow-Methods` header to add to each response.
    routing_http_response_access_control_allow_methods_header_value: Option<String>,
    /// The `Access-Control-Allow-Origin` header to add to each response.
    routing_http_response_access_control_allow_origin_header_value: Option<String>,
    /// The `Access-Control-Expose-Headers` header to add to each response.
    routing_http_response_access_control_expose_headers_header_value: Option<String>,
    /// The `Access-Control-Max-Age` header to add to each response.
    routing_http_response_access_control_max_age_header_value: Option<String>,
    /// The `Content-Security-Policy` header to add to each response.
    routing_http_response_content_security_policy_header_value: Option<String>,
    /// The `Strict-Transport-Security` header to add to each response.
    routing_http_response_strict_transport_security_header_value: Option<String>,
    /// The `X-Content-Type-Options` header to add to each response.
    routing_http_response_x_content_type_options_header_value: Option<String>,
    /// The `X-Frame-Options` header to add to each response.
    routing_http_response_x_frame_options_header_value: Option<String>,
}

/// Says for which listeners each setting exists. Only the listener of a gateway has no port.
pub fn amend(schema: &mut schema::Schema) {
    let conditions = [
        ("tcp_", "protocol == TCP|TCP_UDP|TCP_QUIC || !port"),
        ("routing_http_request_", "certificate_arn && protocol != TLS"),
        ("routing_http_response_", "port && protocol == HTTP|HTTPS"),
    ];
    for (name, setting) in &mut schema.attributes {
        if let Some((_, condition)) = conditions.iter().find(|(prefix, _)| name.starts_with(prefix)) {
            setting.mode = Mode::OptionalComputed;
            setting.may_be_empty = true;
            setting.applies_when = condition.parse().ok();
        }
    }
}

/// A name is its key with each dot made an underscore.
fn name_of(key: &str) -> String {
    key.replace('.', "_")
}

fn key_of(name: &str) -> String {
    let dotted = ["tcp.", "routing.http.request.", "routing.http.response."].into_iter();
    let name = dotted.fold(name.to_owned(), |name, prefix| name.replace(&name_of(prefix), prefix));
    let dotted = [".header_name", ".header_value", ".enabled", ".seconds"].into_iter();
    dotted.fold(name, |name, suffix| name.replace(&name_of(suffix), suffix))
}

impl Settings {
    pub fn write(&self) -> Attributes {
        let fields = self.to_value();
        let set = fields.entries().iter().filter(|(_, value)| !value.is_empty());
        set.filter_map(|(name, value)| Some((key_of(name), value.as_text()?.into()))).collect()
    }

    pub fn read(live: &Attributes) -> Result<Settings> {
        Settings::from_value(&live.iter().map(|(key, text)| (name_of(key), text.as_str().into())).collect())
    }
}
