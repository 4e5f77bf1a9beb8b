//! The actions in which the load balancer answers by itself.

use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use crate::api::given;

#[derive(Schema)]
pub struct Redirect {
    /// Whether the move is permanent.
    #[tf(one_of = "HTTP_301, HTTP_302")]
    status_code: String,
    /// The new protocol. In each part, a placeholder such as `#{protocol}` stands for the request's own.
    #[tf(default = "#{protocol}", one_of = "#{protocol}, HTTP, HTTPS")]
    protocol: String,
    /// The new host.
    #[tf(default = "#{host}", max_length = 128)]
    host: String,
    /// The new port.
    #[tf(default = "#{port}", pattern = r"#\{port\}|\d+", min = 1, max = 65535)]
    port: String,
    /// The new path, starting with `/`.
    #[tf(default = "/#{path}", pattern = "/.*", max_length = 128)]
    path: String,
    /// The new query, without its `?`. An empty one drops the request's.
    #[tf(default = "#{query}", max_length = 128)]
    query: String,
}

impl Redirect {
    pub fn parameters(&self) -> Json {
        json!({
            "StatusCode": self.status_code,
            "Protocol": self.protocol,
            "Host": self.host,
            "Port": self.port,
            "Path": self.path,
            "Query": self.query,
        })
    }

    pub fn read(config: &Xml) -> Redirect {
        Redirect {
            status_code: config.text("StatusCode"),
            protocol: config.text("Protocol"),
            host: config.text("Host"),
            port: config.text("Port"),
            path: config.text("Path"),
            query: config.text("Query"),
        }
    }

    pub fn validate(&self, action: &str, listens_to: Option<&str>, report: &Report) {
        if listens_to == Some("HTTPS") && self.protocol == "HTTP" {
            report.error(&format!("{action}.redirect.0.protocol"), "AWS does not redirect from HTTPS to HTTP.");
        }
        if [&self.protocol, &self.host, &self.port, &self.path] == ["#{protocol}", "#{host}", "#{port}", "/#{path}"] {
            let message = "This redirect would loop. Change its protocol, host, port or path.";
            report.error(&format!("{action}.redirect"), message);
        }
    }
}

#[derive(Schema)]
pub struct FixedResponse {
    /// A status of 2XX, 4XX or 5XX.
    #[tf(optional, computed, pattern = r"[245]\d\d")]
    status_code: Option<String>,
    /// The type of the body.
    #[tf(one_of = "text/plain, text/css, text/html, application/javascript, application/json")]
    content_type: String,
    /// The body.
    #[tf(max_length = 1024)]
    message_body: Option<String>,
}

impl FixedResponse {
    pub fn parameters(&self) -> Json {
        let body = given(&self.message_body);
        json!({ "StatusCode": self.status_code, "ContentType": self.content_type, "MessageBody": body })
    }

    pub fn read(config: &Xml) -> FixedResponse {
        FixedResponse {
            status_code: config.get("StatusCode"),
            content_type: config.text("ContentType"),
            message_body: config.get("MessageBody"),
        }
    }

    pub fn validate(&self, action: &str, report: &Report) {
        if given(&self.status_code).is_none() {
            report.error(&format!("{action}.fixed_response.0.status_code"), "AWS needs a status, such as \"200\".");
        }
    }
}
