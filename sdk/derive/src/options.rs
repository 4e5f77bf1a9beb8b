//! Reads `#[tf(...)]` and doc comments.

use syn::{Error, Expr, ExprLit, Ident, Lit, LitStr, Meta, Result};

/// The names that one kind of item accepts, separated by spaces.
pub struct Grammar {
    pub flags: &'static str,
    pub valued: &'static str,
}

pub struct Options {
    given: Vec<(Ident, Option<Expr>)>,
    pub doc: String,
}

impl Options {
    pub fn parse(attributes: &[syn::Attribute], grammar: &Grammar) -> Result<Options> {
        let mut given = Vec::new();
        for attribute in attributes.iter().filter(|attribute| attribute.path().is_ident("tf")) {
            attribute.parse_nested_meta(|option| {
                let name = option.path.require_ident()?.clone();
                let among = |names: &str| names.split_whitespace().any(|known| name == known);
                let value = match option.input.peek(syn::Token![=]) {
                    true if among(grammar.valued) => Some(option.value()?.parse()?),
                    false if among(grammar.flags) => None,
                    true if among(grammar.flags) => return Err(option.error(format!("`{name}` takes no value"))),
                    false if among(grammar.valued) => return Err(option.error(format!("write `{name} = ...`"))),
                    _ => {
                        let known: Vec<_> =
                            grammar.flags.split_whitespace().chain(grammar.valued.split_whitespace()).collect();
                        return Err(
                            option.error(format!("unknown option `{name}`; expected one of {}", known.join(", ")))
                        );
                    }
                };
                given.push((name, value));
                Ok(())
            })?;
        }
        let lines: Vec<String> = attributes.iter().filter_map(doc_line).collect();
        Ok(Options { given, doc: lines.join(" ").trim().into() })
    }

    pub fn all(&self) -> impl Iterator<Item = &(Ident, Option<Expr>)> {
        self.given.iter()
    }

    pub fn has(&self, name: &str) -> bool {
        self.all().any(|(given, _)| given == name)
    }

    pub fn values(&self, name: &str) -> impl Iterator<Item = &Expr> {
        self.all().filter(move |(given, _)| given == name).filter_map(|(_, value)| value.as_ref())
    }

    pub fn text(&self, name: &str) -> Result<Option<String>> {
        self.values(name).next().map(|value| Ok(literal(value)?.value())).transpose()
    }

    /// A value such as `"a, b"`.
    pub fn list(&self, name: &str) -> Result<Vec<String>> {
        Ok(self.text(name)?.as_deref().map(split).unwrap_or_default())
    }
}

pub fn split(list: &str) -> Vec<String> {
    list.split(',').map(|item| item.trim().to_owned()).collect()
}

pub fn literal(value: &Expr) -> Result<&LitStr> {
    match value {
        Expr::Lit(ExprLit { lit: Lit::Str(text), .. }) => Ok(text),
        _ => Err(Error::new_spanned(value, "expected a string in quotes")),
    }
}

fn doc_line(attribute: &syn::Attribute) -> Option<String> {
    match &attribute.meta {
        Meta::NameValue(doc) if doc.path.is_ident("doc") => Some(literal(&doc.value).ok()?.value().trim().into()),
        _ => None,
    }
}
