//! The kinds of type that a provider has.

use std::collections::BTreeMap;

use tfwasm_model::schema::{Document, Schema};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TypeKind {
    Resource,
    DataSource,
}

impl TypeKind {
    pub const ALL: [TypeKind; 2] = [TypeKind::Resource, TypeKind::DataSource];

    fn prefix(self) -> &'static str {
        match self {
            TypeKind::Resource => "",
            TypeKind::DataSource => "data.",
        }
    }

    /// A type as a configuration refers to it: `aws_lb`, or `data.aws_lb`.
    pub fn label(self, name: &str) -> String {
        format!("{}{name}", self.prefix())
    }

    pub fn parse_label(label: &str) -> (TypeKind, &str) {
        let mut prefixed = TypeKind::ALL.into_iter().filter(|kind| !kind.prefix().is_empty());
        prefixed
            .find_map(|kind| Some((kind, label.strip_prefix(kind.prefix())?)))
            .unwrap_or((TypeKind::Resource, label))
    }

    /// The heading of its reference pages.
    pub fn title(self) -> &'static str {
        match self {
            TypeKind::Resource => "Resource",
            TypeKind::DataSource => "Data Source",
        }
    }

    /// Where the Terraform Registry looks for those pages.
    pub fn docs_folder(self) -> &'static str {
        match self {
            TypeKind::Resource => "resources",
            TypeKind::DataSource => "data-sources",
        }
    }

    pub fn schemas(self, document: &mut Document) -> &mut BTreeMap<String, Schema> {
        match self {
            TypeKind::Resource => &mut document.resources,
            TypeKind::DataSource => &mut document.data_sources,
        }
    }
}
