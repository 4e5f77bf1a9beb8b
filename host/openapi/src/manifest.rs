//! The manifest for a document: where the API is, and how it is told who is calling.

use std::collections::BTreeSet;

use serde_json::{Value as Json, json};

use crate::attributes::summary;
use crate::document::{Document, entries, items, text as text_of};
use crate::names::segments;

/// Paths that any caller may read, and that cost little.
const CHEAP: [&str; 8] = ["version", "health", "ping", "status", "me", "user", "whoami", "info"];

#[derive(Default)]
struct Parts {
    settings: String,
    variables: String,
    schemes: String,
}

impl Parts {
    fn setting(&mut self, provider: &str, name: &str, is_secret: bool, description: &str) {
        let sensitive = if is_secret { "sensitive = true, " } else { "" };
        self.settings += &format!("{name} = {{ type = \"string\", {sensitive}description = \"{description}\" }}\n");
        self.variables +=
            &format!("{name} = [\"{}\"]\n", format!("{provider}_{name}").to_uppercase().replace('-', "_"));
    }

    fn scheme(&mut self, scheme: &str, keys: &[(&str, &str)]) {
        self.schemes += &format!("\n[[auth]]\nscheme = \"{scheme}\"\n");
        keys.iter().for_each(|(key, value)| self.schemes += &format!("{key} = {}\n", quoted(value)));
    }
}

fn quoted(text: &str) -> String {
    json!(summary(text) + if text.ends_with(' ') { " " } else { "" }).to_string()
}

/// A word that the description puts before the token.
fn prefix(scheme: &Json) -> &'static str {
    let description = text_of(&scheme["description"]);
    let is_named = |word: &&str| {
        ["\"", "`", "'"].iter().any(|quote| description.contains(&format!("{quote}{}", word.trim())))
            || description.contains(&format!("{word}<"))
    };
    match ["Bearer ", "Token ", "token ", "ApiKey "].into_iter().find(is_named) {
        Some(word) => word,
        None if text_of(&scheme["name"]).eq_ignore_ascii_case("authorization") => "Bearer ",
        None => "",
    }
}

fn authentication(provider: &str, document: &Document, parts: &mut Parts) {
    let declared =
        entries(&document.0["securityDefinitions"]).chain(entries(&document.0["components"]["securitySchemes"]));
    let schemes: Vec<&Json> = declared.filter_map(|(_, scheme)| document.follow(scheme).ok()).collect();
    let http = |kind: &str| {
        schemes.iter().any(|scheme| scheme["type"] == kind || text_of(&scheme["scheme"]).eq_ignore_ascii_case(kind))
    };
    let is_key = |scheme: &&&Json| {
        let name = text_of(&scheme["name"]).to_lowercase();
        let is_plain = name.chars().all(|character| character.is_ascii_alphanumeric() || "-_".contains(character));
        scheme["type"] == "apiKey" && scheme["in"] != "cookie" && is_plain && !name.is_empty()
    };
    let rank = |scheme: &&&Json| {
        let name = text_of(&scheme["name"]).to_lowercase();
        (
            name != "authorization",
            !["key", "token", "auth"].iter().any(|word| name.contains(word)),
            scheme["in"] != "header",
        )
    };
    parts.setting(provider, "token", true, "An API token.");
    match schemes.iter().filter(is_key).min_by_key(rank).filter(|_| !http("bearer")) {
        Some(key) if key["in"] == "query" => {
            parts.scheme("query", &[("parameter", text_of(&key["name"])), ("setting", "token")])
        }
        Some(key) => {
            parts.scheme("header", &[("header", text_of(&key["name"])), ("prefix", prefix(key)), ("setting", "token")])
        }
        None => parts.scheme("header", &[("header", "Authorization"), ("prefix", "Bearer "), ("setting", "token")]),
    }
    // A document with no scheme may only have left them out.
    if http("basic") || schemes.is_empty() {
        parts.setting(provider, "username", false, "A user's name, in place of a token.");
        parts.setting(provider, "password", true, "That user's password.");
        parts.scheme("basic", &[("username", "username"), ("password", "password")]);
    }
    if http("oauth2") || http("openIdConnect") || schemes.is_empty() {
        parts.setting(provider, "client_id", false, "An OAuth 2 client's id, in place of a token.");
        parts.setting(provider, "client_secret", true, "That client's secret.");
        parts.setting(provider, "token_url", false, "Where the client gets its token.");
        let urls =
            schemes.iter().flat_map(|scheme| [&scheme["flows"]["clientCredentials"]["tokenUrl"], &scheme["tokenUrl"]]);
        let url = urls
            .filter_map(Json::as_str)
            .find(|url| ["/", "https://", "http://"].iter().any(|start| url.starts_with(start)));
        let keys = [("client_id", "client_id"), ("client_secret", "client_secret")];
        parts.scheme("oauth2", &Vec::from_iter(keys.into_iter().chain(url.map(|url| ("token_url", url)))));
        parts.schemes += "token_url_from = [\"token_url\"]\n";
    }
    let demanded = items(&document.0["security"]);
    if demanded.is_empty() || demanded.contains(&json!({})) {
        parts.scheme("none", &[]);
    }
}

/// The server's root if the document names a public one, and the path below it.
fn address(document: &Json) -> (Option<String>, String) {
    let server = &document["servers"][0];
    let fill = |url: String, (name, variable): (&String, &Json)| {
        url.replace(&format!("{{{name}}}"), text_of(&variable["default"]))
    };
    let stated = match document["host"].as_str() {
        _ if server.is_object() => entries(&server["variables"]).fold(text_of(&server["url"]).into(), fill),
        Some(host) if items(&document["schemes"]) != ["http"] => {
            format!("https://{host}{}", text_of(&document["basePath"]))
        }
        _ => text_of(&document["basePath"]).into(),
    };
    let Ok(url) = url::Url::parse("http://localhost").and_then(|base| base.join(&stated)) else {
        return Default::default();
    };
    let root =
        (url.scheme() == "https" && url.host_str() != Some("localhost")).then(|| url.origin().ascii_serialization());
    (root, Some(url.path().trim_end_matches('/')).filter(|path| !path.contains("%7B")).unwrap_or_default().into())
}

fn cheap_path(document: &Document) -> Option<&str> {
    let needs_nothing =
        |read| document.parameters(read, "query").is_ok_and(|all| all.iter().all(|one| one["required"] != true));
    let is_plain = |path: &str| {
        path.len() > 1 && path.chars().all(|character| character.is_ascii_alphanumeric() || "/-_.".contains(character))
    };
    let reads =
        document.operations().filter(|read| read.method == "get" && is_plain(read.path) && needs_nothing(*read));
    let collections: BTreeSet<&str> =
        document.operations().filter_map(|operation| Some(operation.path.split_once("/{")?.0)).collect();
    let rank = |path: &&str| {
        let cheapness = CHEAP.iter().position(|cheap| segments(path).next_back() == Some(cheap));
        (cheapness.unwrap_or(CHEAP.len()), !collections.contains(path.trim_end_matches('/')), path.len())
    };
    reads.map(|read| read.path).min_by_key(rank)
}

pub fn text(provider: &str, document: &Document) -> String {
    let mut parts = Parts::default();
    parts.setting(provider, "url", false, "The server's root.");
    authentication(provider, document, &mut parts);
    let (root, base_path) = address(&document.0);
    let mut service =
        root.map(|root| format!("url = {}\n", quoted(&root))).unwrap_or_default() + "url_from = [\"url\"]\n";
    if !base_path.is_empty() {
        service += &format!("base_path = {}\n", quoted(&base_path));
    }
    service += "response_headers = [\"location\", \"next-page\", \"x-next-page\"]\n";
    if let Some(path) = cheap_path(document) {
        service += &format!(
            "# A 404 is about an object only if the API is there.\nnot_found = [{{ confirm = \"{path}\" }}]\n"
        );
    }
    let (Parts { settings, variables, schemes }, title) = (parts, quoted(text_of(&document.0["info"]["title"])));
    format!(
        "format = 2\nname = \"{provider}\"\nversion = \"0.1.0\"\ndescription = {title}\n\
         # A type for each file there, which is granted the requests that it maps. `tfwasm inspect .` lists them.\n\
         mappings = \"mappings\"\n\n[provider]\n{settings}\n[environment]\n{variables}{schemes}\n[services.api]\n{service}"
    )
}
