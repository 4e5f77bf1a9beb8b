//! The original's arguments that no plugin implements. They are declared all the same, so that setting one is
//! refused by name, and so that a state which holds one opens whole.

use tfwasm_sdk::Type;
use tfwasm_sdk::schema::{Attribute, Attributes, Mode, Nested, Nesting, Schema, Syntax};

pub const REASON: &str = "tfwasm's google provider does not implement it yet";

#[derive(Clone)]
pub struct Member(&'static str, Attribute);

fn of(name: &'static str, ty: Type) -> Member {
    Member(name, Attribute::of(ty, Mode::Optional))
}

pub fn text(name: &'static str) -> Member {
    of(name, Type::String)
}

pub fn secret(name: &'static str) -> Member {
    Member(name, Attribute { sensitive: true, ..text(name).1 })
}

pub fn number(name: &'static str) -> Member {
    of(name, Type::Number)
}

pub fn flag(name: &'static str) -> Member {
    of(name, Type::Bool)
}

pub fn list(name: &'static str) -> Member {
    of(name, Type::List(Type::String.into()))
}

pub fn map(name: &'static str) -> Member {
    of(name, Type::Map(Type::String.into()))
}

/// Any number of blocks.
pub fn blocks(name: &'static str, members: &[Member]) -> Member {
    let attributes = members.iter().map(|Member(name, attribute)| (name.to_string(), attribute.clone())).collect();
    let nested = Nested { nesting: Nesting::List, syntax: Syntax::Block, attributes };
    Member(name, Attribute { nested: Some(nested), ..Attribute::default() })
}

/// At most one block.
pub fn block(name: &'static str, members: &[Member]) -> Member {
    Member(name, Attribute { max_items: Some(1), ..blocks(name, members).1 })
}

impl Member {
    pub fn required(self) -> Member {
        Member(self.0, Attribute { mode: Mode::Required, ..self.1 })
    }

    /// The API chooses it when the configuration does not.
    pub fn computed(self) -> Member {
        Member(self.0, Attribute { mode: Mode::OptionalComputed, may_be_empty: true, ..self.1 })
    }

    pub fn output(self) -> Member {
        Member(self.0, Attribute { mode: Mode::Computed, may_be_empty: true, ..self.1 })
    }

    /// Makes a list, of texts or of blocks, a set.
    pub fn unordered(mut self) -> Member {
        match &mut self.1.nested {
            Some(nested) => nested.nesting = Nesting::Set,
            None => self.1.ty = Some(Type::Set(Type::String.into())),
        }
        self
    }
}

/// Adds members to the block that `within` leads to.
pub fn declare(schema: &mut Schema, within: &[&str], members: &[Member]) {
    fn inside<'a>(attributes: &'a mut Attributes, name: &&str) -> Option<&'a mut Attributes> {
        Some(&mut attributes.get_mut(*name)?.nested.as_mut()?.attributes)
    }

    let Some(attributes) = within.iter().try_fold(&mut schema.attributes, inside) else { return };
    for Member(name, attribute) in members.iter().cloned() {
        attributes.insert(name.into(), Attribute { unsupported: Some(REASON.into()), ..attribute });
    }
}
