use std::str::FromStr;

use tfwasm_sdk::prelude::*;

/// An element of a reply or a request. Paths are element names joined by `/`. What is missing reads as empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Xml {
    pub name: String,
    pub content: String,
    pub children: Vec<Xml>,
}

static MISSING: Xml = Xml { name: String::new(), content: String::new(), children: Vec::new() };

impl Xml {
    pub fn parse(text: &str) -> Result<Xml> {
        let document = roxmltree::Document::parse(text.trim_start());
        Ok(Xml::own(document.map_err(|cause| Error::new(format!("AWS's reply is not XML: {cause}")))?.root_element()))
    }

    fn own(node: roxmltree::Node) -> Xml {
        Xml {
            name: node.tag_name().name().into(),
            content: node.text().unwrap_or_default().into(),
            children: node.children().filter(roxmltree::Node::is_element).map(Xml::own).collect(),
        }
    }

    pub fn find(&self, path: &str) -> Option<&Xml> {
        path.split('/').try_fold(self, |element, name| element.children.iter().find(|child| child.name == name))
    }

    pub fn at(&self, path: &str) -> &Xml {
        self.find(path).unwrap_or(&MISSING)
    }

    pub fn text(&self, path: &str) -> String {
        self.at(path).content.clone()
    }

    /// Text that the reply must have.
    pub fn required(&self, path: &str) -> Result<String> {
        self.get(path).ok_or_else(|| Error::new(format!("AWS's reply has no {path}")))
    }

    /// None if it is missing, empty or not a `T`.
    pub fn get<T: FromStr>(&self, path: &str) -> Option<T> {
        Some(&self.at(path).content).filter(|text| !text.is_empty())?.parse().ok()
    }

    pub fn flag(&self, path: &str) -> bool {
        self.at(path).content.eq_ignore_ascii_case("true")
    }

    /// The members of a list.
    pub fn list(&self, path: &str) -> &[Xml] {
        &self.at(path).children
    }

    pub fn texts(&self, path: &str) -> Vec<String> {
        self.list(path).iter().map(|member| member.content.clone()).collect()
    }

    /// A list of `Key` and `Value` pairs, in either service's spelling.
    pub fn pairs(&self, path: &str) -> BTreeMap<String, String> {
        let part = |pair: &Xml, names: [&str; 2]| names.iter().find_map(|name| pair.get(name)).unwrap_or_default();
        self.list(path).iter().map(|pair| (part(pair, ["Key", "key"]), part(pair, ["Value", "value"]))).collect()
    }
}
