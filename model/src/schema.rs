//! The schema document: all that the host knows about a type. `docs/schema.md` is its reference.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::{Condition, Path, Type, Value};

/// The version of the document's format.
pub const FORMAT: u32 = 2;

/// By name.
pub type Attributes = BTreeMap<String, Attribute>;

fn is_default<T: Default + PartialEq>(field: &T) -> bool {
    *field == T::default()
}

/// Declares a struct whose fields may all be left out of the document, and are when they say nothing.
macro_rules! sparse {
    ($(#[$doc:meta])* pub struct $name:ident { $($(#[$meta:meta])* pub $field:ident: $ty:ty,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
        #[serde(default, deny_unknown_fields)]
        pub struct $name {
            $($(#[$meta])* #[serde(skip_serializing_if = "is_default")] pub $field: $ty,)*
        }
    };
}

/// What a plugin's `describe` returns. `S` holds one type's schema.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Document<S = Schema> {
    /// At most [`FORMAT`].
    #[serde(skip_serializing_if = "is_default")]
    pub format: u32,
    /// By type name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub resources: BTreeMap<String, S>,
    /// By type name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub data_sources: BTreeMap<String, S>,
    /// The filter of each list, by the name of the resource type that it lists.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub lists: BTreeMap<String, S>,
    /// By type name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub ephemeral_resources: BTreeMap<String, S>,
    /// By name. Their attributes are their parameters.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub functions: BTreeMap<String, S>,
    /// By type name.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub actions: BTreeMap<String, S>,
}

sparse! {
    /// A type of any kind.
    pub struct Schema {
        /// For its reference page.
        pub description: String,
        /// The state version.
        pub version: u32,
        /// It replaces a type built on the legacy SDK, and has that SDK's habits.
        pub legacy: bool,
        /// Why it should no longer be used.
        pub deprecated: Option<String>,
        /// Its arguments, outputs and blocks.
        pub attributes: Attributes,
        /// The forms of an import id, such as `{app},{address}`, tried in order.
        pub import: Vec<String>,
        /// What an `import` block may give in place of an id.
        pub identity: Option<Identity>,
        /// The arguments that no two objects can share. The plugin implements `look-up`.
        pub natural_key: Vec<String>,
        /// The members of the `timeouts` block, each with its default, such as `10m`.
        pub timeouts: BTreeMap<String, String>,
        /// The types that a `moved` block may turn into this one.
        pub moved_from: Vec<String>,
        /// Of a function: its attributes, in the order of its arguments.
        pub parameters: Vec<String>,
        /// Of a function: the type of its result.
        pub returns: Option<Type>,
    }
}

sparse! {
    /// Terraform's resource identity. Each name is an attribute, or else a fact of authentication.
    pub struct Identity {
        /// Terraform refuses a state whose identity is newer.
        pub version: u32,
        /// The names that an import must give.
        pub required: Vec<String>,
        /// Those that it may.
        pub optional: Vec<String>,
    }
}

sparse! {
    /// An attribute or a block.
    pub struct Attribute {
        /// For the reference page.
        pub description: String,
        /// Either this or `nested` is set.
        #[serde(rename = "type")]
        pub ty: Option<Type>,
        /// The attributes of the objects that it holds.
        pub nested: Option<Nested>,
        /// Who gives its value.
        pub mode: Mode,
        /// Hidden in plans, errors, logs and cassettes.
        pub sensitive: bool,
        /// Reaches the plugin in create and update, and is never stored.
        pub write_only: bool,
        /// Why configuring it earns a warning.
        pub deprecated: Option<String>,

        /// Planned when it is unset.
        pub default: Value,
        /// The visible provider setting that supplies the value when none is configured.
        pub default_from: Option<String>,
        /// The host makes up a unique value when none is configured.
        pub generate: Option<Generate>,
        /// When unset, it keeps what the API has, though Terraform is not told that it is computed.
        pub keep_unset: bool,

        /// Any change replaces the object.
        pub replace: bool,
        /// A change replaces the object if this holds for the plan.
        pub replace_when: Option<Condition>,
        /// A computed value survives an update, unless one of these top-level attributes changes.
        pub changes_with: Vec<String>,
        /// A computed value that any update may change.
        pub volatile: bool,

        /// Otherwise it gets no default, is not sent, and warns if it is configured.
        pub applies_when: Option<Condition>,
        /// With `applies_when`: it does not warn, since modules pass it to every kind of object.
        pub quiet: bool,
        /// Otherwise it gets no default, and is an error if it is configured.
        pub allowed_when: Option<Condition>,
        /// It must be set while this holds.
        pub required_when: Option<Condition>,
        /// What the API is certain to refuse, where this attribute applies.
        pub refuse_when: Vec<Refusal>,
        /// Why configuring it is an error.
        pub unsupported: Option<String>,
        /// Why configuring it only earns a warning.
        pub no_effect: Option<String>,
        /// For a computed argument: what a plan says when it was configured, is no longer, and keeps its value.
        pub warn_when_removed: Option<String>,

        /// A computed value that may be null or `""` after a write.
        pub may_be_empty: bool,
        /// A computed value that may be null or `""` unless this holds.
        pub filled_when: Option<Condition>,
        /// The API never gives it back, so the state keeps what was planned.
        pub unreturned: bool,
        /// For a legacy type: the API answers with what it resolved the value to, as an image family's newest image.
        pub resolved: bool,
        /// It only steers the plugin, and is neither sent nor given back.
        pub local: bool,
        /// It is part of what identifies the object, or an element of a set.
        pub key: bool,
        /// Its names in older states.
        pub renamed_from: Vec<String>,

        /// Spellings that mean the same.
        pub equivalence: Vec<Equivalence>,
        /// For a legacy type, the case in which the value is planned, sent and stored.
        pub store: Option<Case>,

        /// This and the next six rules apply to each string or number inside a collection.
        pub one_of: Vec<String>,
        /// The least number.
        pub min: Option<i64>,
        /// The greatest number.
        pub max: Option<i64>,
        /// The fewest characters.
        pub min_length: Option<usize>,
        /// The most characters.
        pub max_length: Option<usize>,
        /// A regular expression for the whole string.
        pub pattern: Option<String>,
        /// What the string must spell.
        pub format: Option<Format>,
        /// The number must be whole.
        pub whole: bool,
        /// The fewest elements.
        pub min_items: usize,
        /// The most elements.
        pub max_items: Option<usize>,
        /// Siblings that must not be set beside it.
        pub conflicts_with: Vec<String>,
        /// Siblings that must be set beside it.
        pub requires: Vec<String>,
        /// Siblings of which, counting this one, exactly one must be set.
        pub exactly_one_of: Vec<String>,
    }
}

sparse! {
    /// The objects inside a block or a nested attribute.
    pub struct Nested {
        /// How many there are.
        pub nesting: Nesting,
        /// How a configuration writes them.
        pub syntax: Syntax,
        /// What each of them has.
        pub attributes: Attributes,
    }
}

sparse! {
    /// A generated value is a prefix and 26 characters that sort by time.
    pub struct Generate {
        /// How the value starts.
        pub prefix: String,
        /// A sibling that gives the prefix instead, when it is set.
        pub prefix_from: Option<String>,
    }
}

/// A configuration for which the condition holds is an error.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Refusal {
    /// Judged on the configuration with its defaults.
    pub when: Condition,
    /// A sentence for the user.
    pub because: String,
}

/// Who gives an attribute its value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Mode {
    /// The configuration must.
    Required,
    /// The configuration may.
    #[default]
    Optional,
    /// The API does.
    Computed,
    /// The API does, unless the configuration has.
    OptionalComputed,
}

/// How many objects a nested attribute holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Nesting {
    /// One.
    #[default]
    Single,
    /// Any number, in order.
    List,
    /// Any number, in no order.
    Set,
    /// Any number, each under a key.
    Map,
}

/// How Terraform is told about nested attributes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Syntax {
    /// `name = { ... }`
    #[default]
    Attribute,
    /// `name { ... }`
    Block,
    /// Only as a type, a collection of objects: the legacy SDK's way.
    Objects,
}

/// A way in which two spellings may differ and mean the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Equivalence {
    /// Upper and lower case.
    Case,
    /// IP addresses and CIDR blocks, with a bare address equal to its full-length prefix.
    Cidr,
    /// JSON documents.
    Json,
    /// A name, a path or a link, where the shorter ends the longer.
    Reference,
    /// White space around the text.
    Trimmed,
    /// `90s` and `1m30s`.
    Duration,
    /// The order of a list.
    Unordered,
}

/// The case in which a legacy type stores a string.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Case {
    /// Capital letters.
    Upper,
    /// Small letters.
    Lower,
}

/// What a string must spell.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Format {
    /// An IPv4 or IPv6 address.
    Ip,
    /// A block of addresses, as `10.0.0.0/8`.
    Cidr,
    /// A UUID.
    Uuid,
    /// A JSON document.
    Json,
    /// A length of time, as `1h30m`.
    Duration,
    /// An Amazon Resource Name.
    Arn,
}

impl Refusal {
    /// `because` is a sentence for the user.
    pub fn new(when: Condition, because: &str) -> Refusal {
        Refusal { when, because: because.into() }
    }
}

impl Attribute {
    /// One with a plain type and no options.
    pub fn of(ty: Type, mode: Mode) -> Attribute {
        Attribute { ty: Some(ty), mode, ..Attribute::default() }
    }

    /// The type of its value, also where it is nested.
    pub fn value_type(&self) -> Type {
        let Some(nested) = &self.nested else {
            return self.ty.clone().unwrap_or(Type::Dynamic);
        };
        let object = object_type(&nested.attributes);
        match nested.nesting {
            Nesting::Single => object,
            Nesting::List => Type::List(object.into()),
            Nesting::Set => Type::Set(object.into()),
            Nesting::Map => Type::Map(object.into()),
        }
    }

    /// Whether a configuration writes it as `name { ... }`.
    pub fn is_block(&self) -> bool {
        self.nested.as_ref().is_some_and(|nested| nested.syntax == Syntax::Block)
    }

    /// Whether a configuration can set it.
    pub fn is_argument(&self) -> bool {
        self.mode != Mode::Computed
    }

    /// Whether the API chooses its value when the configuration does not.
    pub fn is_computed(&self) -> bool {
        matches!(self.mode, Mode::Computed | Mode::OptionalComputed) || self.keep_unset
    }

    /// Whether the schema or the provider block supplies its value when the configuration does not.
    pub fn has_default(&self) -> bool {
        !self.default.is_null() || self.default_from.is_some()
    }

    /// Whether `read` can tell its value.
    pub fn is_returned(&self) -> bool {
        !(self.unreturned || self.local || self.write_only || self.unsupported.is_some())
    }

    /// Whether it means anything beside these other values. None while that is unknown.
    pub fn applies(&self, siblings: &Value, root: &Value) -> Option<bool> {
        let holds = |condition: &Option<Condition>| condition.as_ref().map_or(Some(true), |c| c.holds(siblings, root));
        match (holds(&self.applies_when), holds(&self.allowed_when)) {
            (Some(false), _) | (_, Some(false)) => Some(false),
            (first, second) => first.and(second),
        }
    }

    /// The same shape as an output, for a data source that mirrors a resource.
    pub fn to_computed(&self) -> Attribute {
        let nested = self.nested.as_ref().map(|nested| Nested {
            nesting: nested.nesting,
            syntax: if nested.syntax == Syntax::Attribute { Syntax::Attribute } else { Syntax::Objects },
            attributes: nested.attributes.iter().map(|(name, inner)| (name.clone(), inner.to_computed())).collect(),
        });
        Attribute {
            description: self.description.clone(),
            ty: self.ty.clone(),
            nested,
            mode: Mode::Computed,
            sensitive: self.sensitive,
            may_be_empty: true,
            ..Attribute::default()
        }
    }
}

/// The type of an object that has these attributes.
pub fn object_type(attributes: &Attributes) -> Type {
    Type::Object(attributes.iter().map(|(name, attribute)| (name.clone(), attribute.value_type())).collect())
}

/// The attributes that a path passes through, outermost first. Indexes into nested collections are optional.
pub fn along<'a>(attributes: &'a Attributes, path: &Path) -> Vec<&'a Attribute> {
    let mut passed: Vec<&Attribute> = Vec::new();
    let mut scope = Some(attributes);
    let mut steps = path.steps().iter().peekable();
    while let Some(attribute) = steps.next().and_then(|step| scope?.get(step)) {
        passed.push(attribute);
        scope = attribute.nested.as_ref().map(|nested| &nested.attributes);
        let is_map = attribute.nested.as_ref().is_some_and(|nested| nested.nesting == Nesting::Map);
        steps.next_if(|step| is_map || step.parse::<usize>().is_ok());
    }
    passed
}

/// The write-only sibling that a change of this argument is to send again, as `password_version` does `password`.
pub fn versioned_by<'a>(attributes: &'a Attributes, name: &str) -> Option<&'a String> {
    let stem = name.strip_suffix("_version")?.trim_end_matches("_wo");
    let is_it =
        |(secret, attribute): &(&String, &Attribute)| attribute.write_only && secret.trim_end_matches("_wo") == stem;
    attributes.iter().find(is_it).map(|(secret, _)| secret)
}
