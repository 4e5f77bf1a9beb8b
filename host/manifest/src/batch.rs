//! How one listing, or one request for several objects, can answer the reads of each.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};
use percent_encoding::percent_decode_str;
use regex_lite::Regex;
use serde::Deserialize;
use tfwasm_core::http::Request;

use crate::grant::path_parameters;
use crate::style::Style;

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Batch {
    /// The read of one object, as it is granted.
    pub operation: String,
    /// The parts of that request which name the object: fields of its form or query, or names in its path.
    pub id: Vec<String>,
    /// Its other fields that make no difference. A request that has any more is sent as it is.
    pub ignores: Vec<String>,
    /// A regular expression for the id, whose named groups `list` may use.
    pub pattern: Option<String>,
    /// The listing: a path and query, or the fields that take the id's place in a form.
    pub list: Option<String>,
    /// The same for a request that takes several ids. It ends with their field, in which `{n}` counts from 1.
    pub many: Option<String>,
    pub most: usize,
    /// Where a reply has its list, and where each element has the parts of its id.
    pub items: String,
    pub key: Vec<String>,
    /// For JSON: where the reply to a single read has the object.
    pub wrap: String,
    /// The fields of the next page's request, each with the place in a reply that gives it.
    pub next: BTreeMap<String, String>,
    /// Or else the field that numbers the pages from 1, or the one that counts the elements so far.
    pub page: Option<String>,
    pub offset: Option<String>,
    /// For XML: more elements that tell of further pages, and that a single reply lacks.
    pub drops: Vec<String>,
}

/// A request that a rule covers.
pub struct Covered {
    pub id: Vec<String>,
    /// What the rule's templates may name.
    values: BTreeMap<String, String>,
    /// The request with nothing that names the object.
    bare: Request,
    is_form: bool,
}

fn pairs(encoded: &[u8]) -> Vec<(String, String)> {
    form_urlencoded::parse(encoded).into_owned().collect()
}

/// Those in braces.
fn names(template: &str) -> impl Iterator<Item = &str> {
    template.split('{').skip(1).filter_map(|rest| Some(rest.split_once('}')?.0))
}

impl Batch {
    pub(crate) fn check(&self, style: Style) -> Result<()> {
        ensure!(matches!(style, Style::Rest | Style::Action), "`batch` is for the styles `rest` and `action`");
        ensure!(!self.id.is_empty() && self.id.len() == self.key.len(), "`batch` needs `id` and `key`, of one length");
        ensure!(self.list.is_some() || self.many.is_some(), "`batch` needs `list` or `many`");
        ensure!(
            self.many.is_none() || self.most > 1 && self.id.len() == 1,
            "`many` needs `most`, and an `id` of one part"
        );
        let is_path = |template: &String| template.starts_with('/') == (style == Style::Rest);
        ensure!(
            self.list.iter().chain(&self.many).all(is_path),
            "`list` and `many` are paths for `rest`, and fields for `action`"
        );
        ensure!(!self.operation.contains("*}"), "`batch` cannot cover a path with {{name*}}");
        let pattern = self.pattern.as_deref().map(Regex::new).transpose().context("in `pattern`")?;
        self.list.iter().chain(&self.many).try_for_each(|template| self.check_names(template, pattern.as_ref()))
    }

    /// Reads share a listing by its request, so one that lacks a parent would mix the objects of several.
    fn check_names(&self, template: &str, pattern: Option<&Regex>) -> Result<()> {
        let mut known = Vec::from_iter(self.id.iter().chain(&self.ignores).map(String::as_str));
        for parent in names(&self.operation).filter(|name| !self.id.iter().any(|part| part == name)) {
            ensure!(
                names(template).any(|name| name == parent),
                "`{template}` lacks {{{parent}}}. Add it there, or to `id`"
            );
            known.push(parent);
        }
        known.extend(pattern.iter().flat_map(|pattern| pattern.capture_names().flatten()));
        for name in names(template) {
            ensure!(name == "n" || known.contains(&name), "`{template}` has {{{name}}}, which the read does not have");
        }
        Ok(())
    }

    pub fn cover(&self, request: &Request, style: Style) -> Option<Covered> {
        let is_form = style == Style::Action;
        let fields = if is_form { pairs(&request.body) } else { request.query.clone() };
        let (kept, named): (Vec<_>, Vec<_>) =
            fields.into_iter().partition(|(name, _)| is_form && ["Action", "Version"].contains(&name.as_str()));
        let is_plain = named.iter().all(|(name, _)| self.id.contains(name) || self.ignores.contains(name))
            && (is_form || request.body.is_empty());
        let in_path = path_parameters(&self.operation, &request.path)
            .map(|(name, text)| (name.into(), percent_decode_str(text).decode_utf8_lossy().into()));
        let mut values: BTreeMap<String, String> = named.iter().cloned().collect();
        let is_once_each = values.len() == named.len();
        values.extend(in_path);
        let id: Vec<String> = self.id.iter().map(|name| values.get(name).cloned()).collect::<Option<_>>()?;
        if let Some(pattern) = self.pattern.as_ref().and_then(|pattern| Regex::new(pattern).ok()) {
            let groups = pattern.captures(id.first()?)?;
            values.extend(
                pattern
                    .capture_names()
                    .flatten()
                    .filter_map(|name| Some((name.into(), groups.name(name)?.as_str().into()))),
            );
        }
        let body = form_urlencoded::Serializer::new(String::new()).extend_pairs(kept).finish().into_bytes();
        (is_plain && is_once_each).then(|| Covered {
            id,
            values,
            bare: Request { body, query: Vec::new(), ..request.clone() },
            is_form,
        })
    }
}

impl Covered {
    fn fill(&self, template: &str, encode: fn(&str) -> String) -> String {
        let part = |part: &str| match part.split_once('{') {
            Some((text, name)) => {
                text.to_owned() + &self.values.get(name).map_or_else(|| format!("{{{name}}}"), |value| encode(value))
            }
            None => part.into(),
        };
        template.split('}').map(part).collect()
    }

    /// A rule's `list` or `many`, with more fields.
    pub fn request(&self, template: &str, more: impl IntoIterator<Item = (String, String)>) -> Request {
        let (path, fields) =
            if self.is_form { ("/", template) } else { template.split_once('?').unwrap_or((template, "")) };
        let stated = fields.split('&').filter_map(|pair| pair.split_once('='));
        let fields = stated.map(|(name, value)| (name.to_owned(), self.fill(value, str::to_owned))).chain(more);
        let mut request = self.bare.clone();
        if self.is_form {
            let start = String::from_utf8_lossy(&request.body).into_owned();
            request.body = form_urlencoded::Serializer::for_suffix(start, 0).extend_pairs(fields).finish().into_bytes();
        } else {
            request.path = self.fill(path, |text| {
                form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>().replace('+', "%20")
            });
            request.query = fields.collect();
        }
        request
    }

    pub fn for_many(&self, template: &str, ids: &[String]) -> Request {
        let field = template.rsplit(['&', '?']).next().unwrap_or_default();
        self.request(
            template,
            ids.iter().zip(1..).map(|(id, number): (_, u32)| (field.replace("{n}", &number.to_string()), id.clone())),
        )
    }
}
