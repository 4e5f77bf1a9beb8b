//! Swagger 2.0 and OpenAPI 3, walked as plain JSON so that one odd operation costs only its own type.

use std::collections::HashSet;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use serde_json::Value as Json;
use tfwasm_core::text::excerpt;
use tfwasm_system::files;

use crate::yaml;

const DOCUMENT_BYTES: u64 = 64 << 20;
const METHODS: [&str; 5] = ["get", "post", "put", "patch", "delete"];
/// A reference may lead straight to another.
const REFERENCE_HOPS: usize = 32;

pub struct Document(pub Json);

#[derive(Clone, Copy)]
pub struct Operation<'a> {
    pub method: &'static str,
    pub path: &'a str,
    pub json: &'a Json,
    /// What the operations of its path share.
    shared: &'a Json,
}

pub fn entries(json: &Json) -> impl Iterator<Item = (&String, &Json)> + Clone {
    json.as_object().into_iter().flatten()
}

pub fn items(json: &Json) -> &[Json] {
    json.as_array().map_or(&[], Vec::as_slice)
}

pub fn text(json: &Json) -> &str {
    json.as_str().unwrap_or_default()
}

fn is_json(content_type: &str) -> bool {
    let bare = content_type.split(';').next().unwrap_or_default().trim();
    bare == "*/*" || bare.ends_with("json") && !bare.contains("json-patch")
}

impl Document {
    pub fn read(file: &Path) -> Result<Document> {
        let size = file.metadata().map_or(0, |about| about.len());
        ensure!(size <= DOCUMENT_BYTES, "{} is larger than the limit of {} MiB", file.display(), DOCUMENT_BYTES >> 20);
        Document::parse(&files::read_text(file)?).with_context(|| format!("{} cannot be used", file.display()))
    }

    fn parse(source: &str) -> Result<Document> {
        let is_json = source.trim_start().starts_with(['{', '[']);
        let json = if is_json { serde_json::from_str(source).map_err(Into::into) } else { yaml::parse(source) };
        let json: Json = json.context("it is not JSON or YAML, or is nested more deeply than the limit of 128")?;
        let version = [&json["openapi"], &json["swagger"]].into_iter().find_map(tfwasm_mapping::pointer::text);
        let version =
            version.context("it is no OpenAPI document, since it has neither `openapi` nor `swagger` at its top")?;
        ensure!(
            version.starts_with(['2', '3']),
            "it is of version {}, and tfwasm reads 2.0, 3.0 and 3.1",
            excerpt(&version, 20)
        );
        ensure!(json["paths"].is_object(), "it has no `paths`");
        Ok(Document(json))
    }

    pub fn target(&self, reference: &str) -> Result<&Json> {
        let shown = excerpt(reference, 200);
        let Some(pointer) = reference.strip_prefix('#') else {
            bail!("the $ref {shown:?} leads outside the file. Bundle the document into one file")
        };
        let decoded = percent_encoding::percent_decode_str(pointer).decode_utf8_lossy();
        self.0
            .pointer(pointer)
            .or(self.0.pointer(&decoded))
            .with_context(|| format!("the $ref {shown:?} leads nowhere"))
    }

    pub fn follow<'a>(&'a self, mut json: &'a Json) -> Result<&'a Json> {
        for _ in 0..REFERENCE_HOPS {
            match json["$ref"].as_str() {
                Some(reference) => json = self.target(reference)?,
                None => return Ok(json),
            }
        }
        Ok(&Json::Null)
    }

    pub fn operations(&self) -> impl Iterator<Item = Operation<'_>> {
        entries(&self.0["paths"]).filter(|(path, _)| path.starts_with('/')).flat_map(|(path, shared)| {
            let shared = self.follow(shared).unwrap_or(shared);
            let operation = move |method| Some(Operation { method, path, json: shared.get(method)?, shared });
            METHODS.into_iter().filter_map(operation)
        })
    }

    /// Those in one place: `path`, `query`, `header`, `body` or `formData`.
    pub fn parameters<'a>(&'a self, operation: Operation<'a>, place: &str) -> Result<Vec<&'a Json>> {
        let all = items(&operation.json["parameters"]).iter().chain(items(&operation.shared["parameters"]));
        let all: Vec<&Json> = all.map(|parameter| self.follow(parameter)).collect::<Result<_>>()?;
        // The operation's own come first, and override those of its path.
        let mut seen = HashSet::new();
        Ok(all
            .into_iter()
            .filter(|parameter| parameter["in"] == place && seen.insert(text(&parameter["name"])))
            .collect())
    }

    /// The content type and schema of its body, if it has one.
    pub fn body<'a>(&'a self, operation: Operation<'a>) -> Result<Option<(&'a str, &'a Json)>> {
        let not_json = || format!("{operation} takes a body that is not JSON");
        ensure!(self.parameters(operation, "formData")?.is_empty(), not_json());
        let offered: Vec<(&str, &Json)> = match self.parameters(operation, "body")?.first() {
            Some(parameter) => {
                let stated = items(operation.json.get("consumes").unwrap_or(&self.0["consumes"])).iter().map(text);
                let usual = (stated.len() == 0).then_some("application/json");
                stated.chain(usual).map(|kind| (kind, &parameter["schema"])).collect()
            }
            None => {
                let content = entries(&self.follow(&operation.json["requestBody"])?["content"]);
                content.map(|(kind, media)| (kind.as_str(), &media["schema"])).collect()
            }
        };
        if offered.is_empty() {
            return Ok(None);
        }
        let usable = offered.into_iter().filter(|(kind, _)| is_json(kind));
        let (kind, schema) = usable.min_by_key(|(kind, _)| *kind != "application/json").with_context(not_json)?;
        Ok(Some((if kind.contains('*') { "application/json" } else { kind }, schema)))
    }

    /// The schema of its success, if that has a JSON body.
    pub fn reply<'a>(&'a self, operation: Operation<'a>) -> Result<Option<&'a Json>> {
        let responses = entries(&operation.json["responses"]);
        let has_success = responses.clone().any(|(status, _)| status.starts_with('2'));
        for (_, response) in
            responses.filter(|(status, _)| status.starts_with('2') || !has_success && *status == "default")
        {
            let response = self.follow(response)?;
            let media = entries(&response["content"]).find(|(kind, _)| is_json(kind)).map(|(_, media)| media);
            if let Some(schema) = media.unwrap_or(response).get("schema") {
                return Ok(Some(schema));
            }
        }
        Ok(None)
    }
}

impl Operation<'_> {
    pub fn is_deprecated(&self) -> bool {
        self.json["deprecated"] == true
    }
}

impl std::fmt::Display for Operation<'_> {
    fn fmt(&self, out: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(out, "{} {}", self.method.to_uppercase(), self.path)
    }
}
