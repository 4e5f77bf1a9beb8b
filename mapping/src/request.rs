//! `GET /orgs/{org}/labels?name={name}`.

use std::fmt;

use serde::{Deserialize, Serialize};

/// Text in which `{name}` stands for an attribute, and `{/pointer}` for a part of a reply.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Template(pub String);

impl Template {
    /// Each literal text, with the name that follows it.
    pub fn parts(&self) -> impl Iterator<Item = (&str, Option<&str>)> {
        self.0.split('}').map(|part| part.split_once('{').map_or((part, None), |(text, name)| (text, Some(name))))
    }

    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.parts().filter_map(|(_, name)| Some(name?.trim_end_matches('*')))
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Request {
    pub method: String,
    pub path: Template,
    pub query: Vec<(String, Template)>,
}

impl Request {
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.path.names().chain(self.query.iter().flat_map(|(_, value)| value.names()))
    }

    /// As a grant has it, with no query.
    pub fn operation(&self) -> String {
        let part = |(text, name): (&str, Option<&str>)| match name {
            Some(name) => format!("{text}{{{}}}", name.rsplit('/').next().unwrap_or_default()),
            None => text.into(),
        };
        format!("{} {}", self.method, self.path.parts().map(part).collect::<String>())
    }
}

impl TryFrom<String> for Request {
    type Error = String;

    fn try_from(line: String) -> Result<Request, String> {
        let malformed = || format!("{line:?} is no request. Write it as \"GET /things/{{id}}?size=50\"");
        let (method, target) = line.split_once(' ').ok_or_else(malformed)?;
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let is_balanced = target.split('}').all(|part| part.matches('{').count() <= 1)
            && target.matches('{').count() == target.matches('}').count();
        if !path.starts_with('/') || !is_balanced || path.contains(char::is_whitespace) {
            return Err(malformed());
        }
        let pair = |pair: &str| pair.split_once('=').map(|(name, value)| (name.into(), Template(value.into())));
        let query = query.split('&').filter(|pair| !pair.is_empty()).map(pair).collect::<Option<_>>();
        Ok(Request { method: method.into(), path: Template(path.into()), query: query.ok_or_else(malformed)? })
    }
}

impl fmt::Display for Request {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        write!(out, "{} {}", self.method, self.path.0)?;
        let mut pairs = self.query.iter().enumerate();
        pairs.try_for_each(|(at, (name, value))| write!(out, "{}{name}={}", if at == 0 { '?' } else { '&' }, value.0))
    }
}

impl From<Request> for String {
    fn from(request: Request) -> String {
        request.to_string()
    }
}
