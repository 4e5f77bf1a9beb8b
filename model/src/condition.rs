use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use crate::{Path, Value};

/// A test of a resource's other attributes, such as `target_type != lambda && protocol == HTTP|HTTPS`.
///
/// `&&` binds more tightly than `||`. A bare name holds when that attribute is set to something other than
/// zero, false or empty, and `!name` is its opposite. Names are siblings, or start at the resource with `/`.
/// Text is compared without regard to case.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Condition {
    text: String,
    alternatives: Vec<Vec<Clause>>,
}

#[derive(Clone, Debug, PartialEq)]
struct Clause {
    from_root: bool,
    path: Path,
    negated: bool,
    /// Empty for a bare name.
    one_of: Vec<String>,
}

impl Condition {
    /// None while the answer depends on an unknown value.
    pub fn holds(&self, siblings: &Value, root: &Value) -> Option<bool> {
        let all = |clauses: &Vec<Clause>| decide(clauses.iter().map(|clause| clause.holds(siblings, root)), false);
        decide(self.alternatives.iter().map(all), true)
    }

    /// As part of a sentence: "`protocol` is HTTP or HTTPS and `port` is set".
    pub fn in_words(&self) -> String {
        let all = |clauses: &Vec<Clause>| clauses.iter().map(Clause::in_words).collect::<Vec<_>>().join(" and ");
        self.alternatives.iter().map(all).collect::<Vec<_>>().join(", or ")
    }

    /// Each attribute that it tests, and whether that path starts at the resource.
    pub fn paths(&self) -> impl Iterator<Item = (&Path, bool)> {
        self.alternatives.iter().flatten().map(|clause| (&clause.path, clause.from_root))
    }
}

fn decide(answers: impl Iterator<Item = Option<bool>>, decisive: bool) -> Option<bool> {
    let mut otherwise = Some(!decisive);
    for answer in answers {
        match answer {
            Some(answer) if answer == decisive => return Some(decisive),
            None => otherwise = None,
            Some(_) => {}
        }
    }
    otherwise
}

impl Clause {
    fn parse(text: &str) -> Result<Clause, String> {
        let (name, negated, one_of) = match (text.split_once("=="), text.split_once("!=")) {
            (Some((name, values)), _) => (name, false, Some(values)),
            (_, Some((name, values))) => (name, true, Some(values)),
            _ => (text.strip_prefix('!').unwrap_or(text), text.starts_with('!'), None),
        };
        let dotted = name.trim().trim_start_matches('/');
        if dotted.is_empty() || !dotted.chars().all(|letter| letter.is_ascii_alphanumeric() || "_.".contains(letter)) {
            return Err(format!("`{text}` is not `name`, `!name`, `name == a|b` or `name != a|b`"));
        }
        let one_of: Vec<String> =
            one_of.into_iter().flat_map(|values| values.split('|')).map(|value| value.trim().into()).collect();
        if let Some(odd) =
            one_of.iter().find(|value| value.is_empty() || value.contains([' ', '"', '\'', '(', ')', '&', '=', '!']))
        {
            return Err(format!(
                "`{odd}` is not one bare word. Join clauses with && or ||, and use no quotes or brackets"
            ));
        }
        Ok(Clause { from_root: name.starts_with('/'), path: dotted.into(), negated, one_of })
    }

    fn in_words(&self) -> String {
        let verb = if self.negated { "is not" } else { "is" };
        let object = if self.one_of.is_empty() { "set".into() } else { self.one_of.join(" or ") };
        format!("`{}` {verb} {object}", self.path)
    }

    fn holds(&self, siblings: &Value, root: &Value) -> Option<bool> {
        let value = if self.from_root { root } else { siblings }.at(&self.path);
        if value.is_unknown() {
            return None;
        }
        let text = value.as_text().unwrap_or_default();
        let matches = match self.one_of.is_empty() {
            true => !value.is_zero(),
            false => self.one_of.iter().any(|allowed| allowed.eq_ignore_ascii_case(&text)),
        };
        Some(matches != self.negated)
    }
}

impl FromStr for Condition {
    type Err = String;

    fn from_str(text: &str) -> Result<Condition, String> {
        let all = |part: &str| part.split("&&").map(|clause| Clause::parse(clause.trim())).collect();
        Ok(Condition { text: text.into(), alternatives: text.split("||").map(all).collect::<Result<_, String>>()? })
    }
}

impl TryFrom<String> for Condition {
    type Error = String;

    fn try_from(text: String) -> Result<Condition, String> {
        text.parse()
    }
}

impl From<Condition> for String {
    fn from(condition: Condition) -> String {
        condition.text
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.write_str(&self.text)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_unknown_leaves_the_answer_open_unless_another_clause_decides() {
        let mut object = Value::Null;
        object.set("protocol", "https");
        object.set("later", Value::Unknown);
        let cases = [
            ("protocol == HTTP|HTTPS", Some(true)),
            ("/protocol != HTTPS", Some(false)),
            ("!missing && protocol", Some(true)),
            ("later && protocol", None),
            ("later && missing", Some(false)),
            ("later || protocol", Some(true)),
        ];
        for (text, expected) in cases {
            assert_eq!(text.parse::<Condition>().unwrap().holds(&object, &object), expected, "{text}");
        }
        for malformed in ["a = b", "a == b & c == d", "a == \"b\"", "a == b or c", "a =="] {
            assert!(malformed.parse::<Condition>().is_err(), "{malformed}");
        }
    }
}
