//! Judges a plugin's request against the manifest, as the server will parse it. Where two parsers could
//! disagree about a request, it is refused.

use graphql_parser::query::{Definition, Document, OperationDefinition, Selection, SelectionSet};
use percent_encoding::percent_decode_str;
use serde::Deserialize;
use tfwasm_core::http::Request;
use tfwasm_core::text::printable;

use crate::{Access, Grant, Manifest, Service, Style};

/// Headers that choose the caller, the server or the operation. No manifest can give them to a plugin.
const HOST_ONLY: [&str; 18] = [
    "authorization",
    "proxy-",
    "cookie",
    "host",
    "content-length",
    "content-encoding",
    "transfer-encoding",
    "connection",
    "upgrade",
    "expect",
    "forwarded",
    "x-forwarded-",
    "x-http-method",
    "x-method-override",
    "x-original-url",
    "x-rewrite-url",
    TARGET,
    "x-auth-token",
];
/// Fields that would change which operation a server runs, or for whom.
const REDIRECTING_FIELDS: [&str; 4] = ["operation", "_method", "awsaccesskeyid", "signature"];
const TARGET: &str = "x-amz-target";
const GRAPHQL_BYTES: usize = 64 << 10;

pub struct Granted<'a> {
    pub service: &'a Service,
    /// As the manifest names them. Only a GraphQL request can have several.
    pub operations: Vec<&'a str>,
    pub access: Access,
}

pub fn is_dns_label(text: &str) -> bool {
    (1..64).contains(&text.len()) && text.chars().all(|character| character.is_ascii_alphanumeric() || character == '-')
}

/// The error says why not, and what would grant it.
pub fn judge<'a>(manifest: &'a Manifest, plugin: &str, request: &Request) -> Result<Granted<'a>, String> {
    let name = printable(&request.service, 100);
    let service =
        manifest.services.get(&request.service).ok_or_else(|| format!("the manifest has no [services.{name}]"))?;
    check_headers(service, request)?;
    let grants =
        manifest.plugin(plugin).and_then(|entry| entry.allow.get(&request.service)).map_or(&[][..], Vec::as_slice);
    let grants = || grants.iter().map(|grant| grant.get_ref());
    let ungranted = |is_read: bool, operation: &str| {
        let line = format!("{} {}", if is_read { "read" } else { "write" }, printable(operation, 300));
        format!(
            "the manifest does not grant it. To allow it, add \"{line}\" to `allow.{name}` under [plugins.{plugin}]"
        )
    };
    let named = |operation: String, is_read| {
        grants().find(|grant| grant.operation == operation).ok_or_else(|| ungranted(is_read, &operation))
    };
    let matched: Vec<&Grant> = match service.style {
        Style::Rest => {
            // A last slash is more often a missing id, so it passes only for an API whose grants have one.
            let may_end_in_slash = grants().any(|grant| grant.operation.ends_with('/'));
            let trimmed = request.path.strip_suffix('/').filter(|rest| may_end_in_slash && rest.len() > 1);
            let mut segments = segments(trimmed.unwrap_or(&request.path))?;
            segments.extend(trimmed.map(|_| String::new()));
            let fitting = grants().filter(|grant| fits(grant, request, &segments));
            if segments.iter().any(|segment| has_slash(segment)) && fitting.clone().next().is_none() {
                return Err(
                    "a name in its path holds a slash, which servers may take for a separator. To allow that, \
                            write that part of the grant as {name*}"
                        .into(),
                );
            }
            // The most literal pattern is the one that a server routes to.
            let best = fitting.min_by_key(|grant| {
                let counts = ["*}", "{"].map(|mark| grant.operation.matches(mark).count());
                (counts, std::cmp::Reverse(grant.access))
            });
            let names: Vec<&str> = request.query.iter().map(|(name, _)| name.as_str()).collect();
            let asked = format!(
                "{} {}{}{}",
                request.method,
                request.path,
                if names.is_empty() { "" } else { "?" },
                names.join("&")
            );
            vec![best.ok_or_else(|| ungranted(matches!(request.method.as_str(), "GET" | "HEAD"), &asked))?]
        }
        Style::Action | Style::Target => {
            let action = if service.style == Style::Action { action(request)? } else { target(service, request)? };
            let is_read = ["Describe", "Get", "List"].iter().any(|verb| action.starts_with(verb));
            vec![named(action, is_read)?]
        }
        Style::Graphql => {
            let (kind, fields) = root_fields(request)?;
            fields
                .into_iter()
                .map(|field| named(format!("{kind} {field}"), kind == "query"))
                .collect::<Result<_, _>>()?
        }
    };
    let access = matched.iter().map(|grant| grant.access).max().ok_or("it asks for nothing")?;
    Ok(Granted { service, access, operations: matched.iter().map(|grant| grant.operation.as_str()).collect() })
}

fn check_headers(service: &Service, request: &Request) -> Result<(), String> {
    for (name, value) in &request.headers {
        let shown = printable(name, 100);
        // There it names the operation, which is judged.
        let is_target = service.style == Style::Target && name == TARGET;
        if !is_target && HOST_ONLY.iter().any(|reserved| name.starts_with(reserved)) {
            return Err(format!("only the host may set the header {shown}"));
        }
        if !is_target
            && !["content-type", "accept"].contains(&name.as_str())
            && !service.request_headers.iter().any(|listed| listed.eq_ignore_ascii_case(name))
        {
            return Err(format!(
                "it sets the header {shown}. To allow that, add it to `request_headers` under [services.{}]",
                request.service
            ));
        }
        if http::HeaderValue::from_str(value).is_err() {
            return Err(format!("the header {shown} holds a line break or another control character"));
        }
    }
    let is_form = request.headers.get("content-type").is_some_and(|kind| kind.to_ascii_lowercase().contains("form"));
    let redirects = |name: &str| name.eq_ignore_ascii_case("_method");
    match is_form && form_urlencoded::parse(&request.body).any(|(name, _)| redirects(&name)) {
        true => Err("its form has a `_method` field".into()),
        false => Ok(()),
    }
}

/// A path's decoded segments. One that a server might drop or climb out of is refused.
fn segments(path: &str) -> Result<Vec<String>, String> {
    let is_encoded =
        path.chars().all(|character| character.is_ascii_alphanumeric() || "/%-._~:@,=+*".contains(character));
    let rest =
        path.strip_prefix('/').filter(|_| is_encoded).ok_or("its path must start with / and be percent-encoded")?;
    let decode = |segment: &str| {
        let text = percent_decode_str(segment).decode_utf8_lossy().into_owned();
        // Some proxies decode once, and the server behind them again.
        let twice = percent_decode_str(&text).decode_utf8_lossy();
        let mut names = twice.split(['/', '\\']).map(|piece| piece.split(';').next().unwrap_or_default());
        if names.any(|name| matches!(name, "." | "..")) {
            Err("its path has a dot segment".to_owned())
        } else if twice.split(';').next() == Some("") && !rest.is_empty() {
            Err("its path has an empty segment, as when an id is missing".into())
        } else if twice.contains(char::is_control) {
            Err("a name in its path holds a control character".into())
        } else {
            Ok(text)
        }
    };
    rest.split('/').map(decode).collect()
}

fn has_slash(segment: &str) -> bool {
    percent_decode_str(segment).any(|byte| matches!(byte, b'/' | b'\\'))
}

fn fits(grant: &Grant, request: &Request, segments: &[String]) -> bool {
    let Some((method, pattern)) = grant.operation.split_once(" /") else { return false };
    if method != request.method || !request.query.iter().all(|(name, _)| grant.query.contains(name)) {
        return false;
    }
    // For each count of segments, whether the parts of the pattern so far match exactly those.
    let mut matched = vec![false; segments.len() + 1];
    matched[0] = true;
    for part in pattern.split('/') {
        let parameter = part.strip_prefix('{').and_then(|rest| rest.split_once('}'));
        let spans = parameter.is_some_and(|(name, _)| name.ends_with('*'));
        let (mut next, mut may_start) = (vec![false], false);
        for (position, (raw, decoded)) in request.path.split('/').skip(1).zip(segments).enumerate() {
            // A colon starts a custom method, as in `{name}:start`.
            let is_name = |text: &str| !text.is_empty() && !text.contains(':') && (spans || !has_slash(decoded));
            may_start |= matched[position];
            next.push(
                may_start
                    && parameter.map_or(part == decoded, |(_, suffix)| raw.strip_suffix(suffix).is_some_and(is_name)),
            );
            may_start &= spans && is_name(raw);
        }
        matched = next;
    }
    matched.get(segments.len()) == Some(&true)
}

fn check_posted(request: &Request, path: &str, content_type: &str) -> Result<(), String> {
    let is_plain = request.method == "POST" && request.path == path && request.query.is_empty();
    match is_plain && request.headers.get("content-type").is_some_and(|found| found == content_type) {
        true => Ok(()),
        false => Err(format!("this service takes only a POST of {content_type} to {path}, with no query")),
    }
}

fn action(request: &Request) -> Result<String, String> {
    check_posted(request, "/", "application/x-www-form-urlencoded")?;
    // Some servers also split a form at semicolons.
    if request.body.iter().any(|byte| *byte == b';' || !byte.is_ascii_graphic()) {
        return Err("its form is not percent-encoded".into());
    }
    let mut actions = Vec::new();
    for (name, value) in form_urlencoded::parse(&request.body) {
        let plain = name.to_ascii_lowercase();
        let is_name = name.chars().all(|character| character.is_ascii_alphanumeric() || "._-".contains(character));
        if !is_name || REDIRECTING_FIELDS.contains(&plain.as_str()) || plain.starts_with("x-amz-") {
            return Err(format!("its form has the field {:?}", printable(&name, 100)));
        }
        if plain == "action" {
            actions.push((name, value));
        }
    }
    match &actions[..] {
        [(name, action)] if name == "Action" => Ok(action.to_string()),
        _ => Err("its form must have exactly one `Action`".into()),
    }
}

fn target(service: &Service, request: &Request) -> Result<String, String> {
    check_posted(request, "/", "application/x-amz-json-1.0")
        .or_else(|_| check_posted(request, "/", "application/x-amz-json-1.1"))?;
    let prefix = format!("{}.", service.target_prefix.as_deref().unwrap_or_default());
    let operation = request.headers.get(TARGET).and_then(|target| target.strip_prefix(&prefix));
    operation.map(String::from).ok_or_else(|| format!("its header {TARGET} must start with {prefix}"))
}

/// `query` or `mutation`, and the real names of the root fields.
fn root_fields(request: &Request) -> Result<(&'static str, Vec<String>), String> {
    #[derive(Deserialize)]
    #[serde(deny_unknown_fields, rename_all = "camelCase")]
    struct Posted {
        query: String,
        #[serde(rename = "variables", default)]
        _variables: serde::de::IgnoredAny,
        #[serde(rename = "operationName", default)]
        _operation_name: Option<String>,
    }

    check_posted(request, "/graphql", "application/json")?;
    let posted = serde_json::from_slice::<Posted>(&request.body)
        .ok()
        .filter(|_| request.body.trim_ascii_start().starts_with(b"{"));
    let query = posted.ok_or("its body must be one object of `query`, `variables` and `operationName`")?.query;
    // Parsers differ over where a comment or a block string ends.
    if query.len() > GRAPHQL_BYTES || query.contains('#') || query.contains("\"\"\"") {
        return Err(format!(
            "its GraphQL document has a comment or a block string, or is over {} KiB",
            GRAPHQL_BYTES >> 10
        ));
    }
    let document: Document<&str> = graphql_parser::parse_query(&query)
        .map_err(|cause| format!("its GraphQL does not parse: {}", printable(&cause.to_string(), 200)))?;
    let operations: Vec<_> = document
        .definitions
        .iter()
        .filter_map(|definition| if let Definition::Operation(operation) = definition { Some(operation) } else { None })
        .collect();
    let (kind, root) = match operations[..] {
        [OperationDefinition::SelectionSet(root)] => ("query", root),
        [OperationDefinition::Query(query)] => ("query", &query.selection_set),
        [OperationDefinition::Mutation(mutation)] => ("mutation", &mutation.selection_set),
        _ => return Err("its GraphQL document must hold exactly one query or mutation".into()),
    };
    let (mut fields, mut spread, mut pending) = (Vec::new(), Vec::new(), Vec::<&SelectionSet<&str>>::from([root]));
    while let Some(set) = pending.pop() {
        for selection in &set.items {
            match selection {
                Selection::Field(field) => fields.push(field.name.to_owned()),
                Selection::InlineFragment(fragment) => pending.push(&fragment.selection_set),
                Selection::FragmentSpread(named) if spread.contains(&named.fragment_name) => {}
                Selection::FragmentSpread(named) => {
                    spread.push(named.fragment_name);
                    pending.extend(document.definitions.iter().filter_map(|definition| match definition {
                        Definition::Fragment(fragment) if fragment.name == named.fragment_name => {
                            Some(&fragment.selection_set)
                        }
                        _ => None,
                    }));
                }
            }
        }
    }
    fields.sort();
    fields.dedup();
    Ok((kind, fields))
}
