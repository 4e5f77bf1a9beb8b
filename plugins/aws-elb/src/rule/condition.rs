use aws_core::Xml;
use tfwasm_sdk::prelude::*;

use crate::api::{given, merged, unless_empty};

/// Exactly one of its kinds of block.
#[derive(Schema)]
pub struct Condition {
    /// Matches the host name.
    #[tf(block)]
    host_header: Option<Patterns>,
    /// Matches the path, without the query.
    #[tf(block)]
    path_pattern: Option<Patterns>,
    /// Matches one header.
    #[tf(block)]
    http_header: Option<Header>,
    /// Matches the method.
    #[tf(block)]
    http_request_method: Option<Methods>,
    /// Matches if the query has any of these parameters.
    #[tf(block, set)]
    query_string: Vec<Parameter>,
    /// Matches the address that the connection comes from.
    #[tf(block)]
    source_ip: Option<Sources>,
}

#[derive(Schema)]
struct Patterns {
    /// Any of these, in which `*` and `?` are wildcards.
    #[tf(set, min_length = 1, max_length = 128)]
    values: Vec<String>,
    /// Any of these regular expressions.
    #[tf(set, min_length = 1, max_length = 128)]
    regex_values: Vec<String>,
}

#[derive(Schema)]
struct Header {
    /// The header's name.
    #[tf(pattern = r"[0-9A-Za-z_!#$%&'*+,.^`|~-]{1,40}")]
    http_header_name: String,
    #[tf(flatten)]
    patterns: Patterns,
}

#[derive(Schema)]
struct Methods {
    /// Any of these.
    #[tf(required, set, pattern = "[A-Za-z_-]{1,40}")]
    values: Vec<String>,
}

#[derive(Schema)]
struct Parameter {
    /// Its name; any name if unset. `*` and `?` are wildcards.
    key: Option<String>,
    /// Its value.
    value: String,
}

#[derive(Schema)]
struct Sources {
    /// Any of these CIDR blocks.
    #[tf(required, set, format = "cidr", equivalence = "cidr")]
    values: Vec<String>,
}

impl Patterns {
    fn parameters(&self) -> Json {
        json!({ "Values": unless_empty(self.values.clone()), "RegexValues": unless_empty(self.regex_values.clone()) })
    }

    fn read(config: &Xml) -> Patterns {
        Patterns { values: config.texts("Values"), regex_values: config.texts("RegexValues") }
    }
}

impl Condition {
    /// The `Field` of each block that it has, with the name and content of that field's settings.
    fn matchers(&self) -> Vec<(&'static str, &'static str, Json)> {
        let header = |header: &Header| {
            merged(header.patterns.parameters(), json!({ "HttpHeaderName": header.http_header_name }))
        };
        let pair = |parameter: &Parameter| json!({ "Key": given(&parameter.key), "Value": parameter.value });
        let pairs: Vec<Json> = self.query_string.iter().map(pair).collect();
        let methods = self.http_request_method.as_ref().map(|methods| json!({ "Values": methods.values }));
        let all = [
            ("host-header", "HostHeaderConfig", self.host_header.as_ref().map(Patterns::parameters)),
            ("path-pattern", "PathPatternConfig", self.path_pattern.as_ref().map(Patterns::parameters)),
            ("http-header", "HttpHeaderConfig", self.http_header.as_ref().map(header)),
            ("http-request-method", "HttpRequestMethodConfig", methods),
            ("query-string", "QueryStringConfig", (!pairs.is_empty()).then(|| json!({ "Values": pairs }))),
            ("source-ip", "SourceIpConfig", self.source_ip.as_ref().map(|sources| json!({ "Values": sources.values }))),
        ];
        all.into_iter().filter_map(|(field, name, config)| Some((field, name, config?))).collect()
    }

    pub fn parameters(&self) -> Json {
        self.matchers().pop().map(|(field, name, config)| json!({ "Field": field, name: config })).into()
    }

    pub fn read(live: &Xml) -> Condition {
        // Older rules have their values in the condition itself.
        let patterns = |name| Patterns::read(live.find(name).unwrap_or(live));
        let pair = |pair: &Xml| Parameter { key: pair.get("Key"), value: pair.text("Value") };
        let field = live.text("Field");
        Condition {
            host_header: (field == "host-header").then(|| patterns("HostHeaderConfig")),
            path_pattern: (field == "path-pattern").then(|| patterns("PathPatternConfig")),
            http_header: live.find("HttpHeaderConfig").map(|config| Header {
                http_header_name: config.text("HttpHeaderName"),
                patterns: Patterns::read(config),
            }),
            http_request_method: live
                .find("HttpRequestMethodConfig")
                .map(|config| Methods { values: config.texts("Values") }),
            query_string: live.list("QueryStringConfig/Values").iter().map(pair).collect(),
            source_ip: live.find("SourceIpConfig").map(|config| Sources { values: config.texts("Values") }),
        }
    }
}

pub fn validate(conditions: &[Condition], report: &Report) {
    let (mut fields, mut total) = (Vec::new(), 0);
    for condition in conditions {
        let [(field, _, config)] = &condition.matchers()[..] else {
            let message = "A `condition` takes exactly one of host_header, path_pattern, http_header, \
                           http_request_method, query_string and source_ip. Give each its own `condition`.";
            return report.error("condition", message);
        };
        let name = field.replace('-', "_");
        let count: usize =
            ["Values", "RegexValues"].iter().filter_map(|list| config[list].as_array()).map(Vec::len).sum();
        if count == 0 {
            report.error("condition", format!("The `{name}` condition has no values."));
        }
        if fields.contains(field) && !matches!(*field, "http-header" | "query-string") {
            report.error("condition", format!("A rule can have one `{name}` condition. List all its values there."));
        }
        fields.push(*field);
        total += count;
    }
    // A quota, so not certain for every account.
    if total > 5 {
        report.warn("condition", format!("AWS allows a rule five condition values, and this one has {total}."));
    }
}
