//! The lines of a plugin's `allow` lists.

use std::fmt;

use anyhow::{Result, ensure};
use serde::de::{self, Deserialize, Deserializer, Visitor};

use crate::style::Style;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Access {
    Read,
    /// A write that does no more when it is sent twice.
    Repeatable,
    Write,
    /// A write that opens, renews or closes an ephemeral resource, which a plan does too.
    Ephemeral,
}

/// One line of a plugin's `allow` list, such as `read GET /v1/apps/{app}/machines?region&state`.
#[derive(Clone, Debug)]
pub struct Grant {
    pub access: Access,
    /// `GET /v1/apps/{app}`, `DescribeVpcs` or `mutation createApp`.
    pub operation: String,
    /// The query parameters that it may carry.
    pub query: Vec<String>,
}

/// With `try_from`, an error would name the line on which the list starts, and not the grant's own.
impl<'de> Deserialize<'de> for Grant {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Grant, D::Error> {
        input.deserialize_str(GrantVisitor)
    }
}

struct GrantVisitor;

impl Visitor<'_> for GrantVisitor {
    type Value = Grant;

    fn expecting(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str("`read`, `repeatable`, `write` or `ephemeral`, a space, and the operation")
    }

    fn visit_str<E: de::Error>(self, line: &str) -> Result<Grant, E> {
        let (access, rest) = match line.split_once(' ') {
            Some(("read", rest)) => (Access::Read, rest),
            Some(("repeatable", rest)) => (Access::Repeatable, rest),
            Some(("write", rest)) => (Access::Write, rest),
            Some(("ephemeral", rest)) => (Access::Ephemeral, rest),
            _ => return Err(E::invalid_value(de::Unexpected::Str(line), &self)),
        };
        let (operation, query) = rest.trim().split_once('?').unwrap_or((rest.trim(), ""));
        let query = query.split('&').filter(|name| !name.is_empty()).map(String::from).collect();
        Ok(Grant { access, operation: operation.into(), query })
    }
}

impl Grant {
    pub(super) fn check_fits(&self, style: Style) -> Result<()> {
        let words: Vec<&str> = self.operation.split(' ').collect();
        let (fits, example) = match style {
            Style::Rest => {
                let is_method = |word: &str| {
                    !word.is_empty() && word.chars().all(|letter| letter.is_ascii_uppercase() || letter == '-')
                };
                (matches!(words[..], [method, path] if is_method(method) && path.starts_with('/')), "GET /things/{id}")
            }
            Style::Action | Style::Target => (words.len() == 1 && self.query.is_empty(), "DescribeThings"),
            Style::Graphql => (matches!(words[..], ["query" | "mutation", _]) && self.query.is_empty(), "query thing"),
        };
        ensure!(fits, "this service's grants look like \"read {example}\"");
        ensure!(!matches!(words[0], "CONNECT" | "TRACE"), "{} is no call to an API, and cannot be granted", words[0]);
        for part in words.last().into_iter().flat_map(|path| path.split('/')).filter(|part| part.contains(['{', '}'])) {
            ensure!(
                part.starts_with('{') && part.matches('{').count() == 1 && part.matches('}').count() == 1,
                "`{part}` would match no request. A name in braces starts its part of the path, and only text follows it"
            );
        }
        let changes = matches!(words[0], "mutation" | "PUT" | "PATCH" | "DELETE");
        ensure!(
            !changes || self.access != Access::Read,
            "`{}` is not a read; say `write` or `repeatable`",
            self.operation
        );
        Ok(())
    }
}

impl fmt::Display for Grant {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let access = match self.access {
            Access::Read => "read",
            Access::Repeatable => "repeatable",
            Access::Write => "write",
            Access::Ephemeral => "ephemeral",
        };
        let mark = if self.query.is_empty() { "" } else { "?" };
        write!(out, "{access} {}{mark}{}", self.operation, self.query.join("&"))
    }
}

/// Each `{name}` of a granted path, with its text in the request, still encoded.
pub(crate) fn path_parameters<'a>(granted: &'a str, path: &'a str) -> impl Iterator<Item = (&'a str, &'a str)> {
    // Past a name that may span segments, the two no longer line up.
    granted.split('/').take_while(|pattern| !pattern.contains("*}")).zip(path.split('/')).filter_map(
        |(pattern, segment)| {
            let (name, suffix) = pattern.strip_prefix('{')?.split_once('}')?;
            Some((name, segment.strip_suffix(suffix)?))
        },
    )
}
