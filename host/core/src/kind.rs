//! The kinds of type that a provider has.

use std::collections::BTreeMap;

use tfwasm_model::schema::Document;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum TypeKind {
    Resource,
    DataSource,
    List,
    Ephemeral,
    Function,
    Action,
}

impl TypeKind {
    pub const ALL: [TypeKind; 6] = [
        TypeKind::Resource,
        TypeKind::DataSource,
        TypeKind::List,
        TypeKind::Ephemeral,
        TypeKind::Function,
        TypeKind::Action,
    ];

    fn prefix(self) -> &'static str {
        match self {
            TypeKind::Resource => "",
            TypeKind::DataSource => "data.",
            TypeKind::List => "list.",
            TypeKind::Ephemeral => "ephemeral.",
            TypeKind::Function => "function.",
            TypeKind::Action => "action.",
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

    /// Whether Terraform keeps its objects in the state.
    pub fn is_stored(self) -> bool {
        matches!(self, TypeKind::Resource | TypeKind::DataSource)
    }

    /// The heading of its reference pages.
    pub fn title(self) -> &'static str {
        match self {
            TypeKind::Resource => "Resource",
            TypeKind::DataSource => "Data Source",
            TypeKind::List => "List Resource",
            TypeKind::Ephemeral => "Ephemeral Resource",
            TypeKind::Function => "Function",
            TypeKind::Action => "Action",
        }
    }

    /// Where the Terraform Registry looks for those pages.
    pub fn docs_folder(self) -> &'static str {
        match self {
            TypeKind::Resource => "resources",
            TypeKind::DataSource => "data-sources",
            TypeKind::List => "list-resources",
            TypeKind::Ephemeral => "ephemeral-resources",
            TypeKind::Function => "functions",
            TypeKind::Action => "actions",
        }
    }

    pub fn schemas<S>(self, document: &mut Document<S>) -> &mut BTreeMap<String, S> {
        match self {
            TypeKind::Resource => &mut document.resources,
            TypeKind::DataSource => &mut document.data_sources,
            TypeKind::List => &mut document.lists,
            TypeKind::Ephemeral => &mut document.ephemeral_resources,
            TypeKind::Function => &mut document.functions,
            TypeKind::Action => &mut document.actions,
        }
    }
}
