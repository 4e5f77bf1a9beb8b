//! What the host is told of a mapping: its schemas and its grants.

use std::collections::BTreeSet;

use tfwasm_model::Type;
use tfwasm_model::schema::{Attribute, Attributes, Equivalence, Format, Identity, Mode, Nested, Nesting, Schema};

use crate::{Call, Collection, Gone, Leaf, Mapping, Member};

const RESERVED: [&str; 9] =
    ["count", "for_each", "provider", "depends_on", "lifecycle", "connection", "provisioner", "locals", "timeouts"];

impl Mapping {
    /// Whether Terraform keeps this name for itself at the top level.
    pub fn is_reserved(name: &str) -> bool {
        RESERVED.contains(&name)
    }

    /// Refuses what could not work, or would be silently ignored.
    pub fn check(&self) -> Result<(), String> {
        for (path, field) in &self.attributes {
            let parent = path.rsplit_once('.').map(|(parent, _)| self.attributes.get(parent));
            let fault = match field.unknown.keys().next() {
                Some(option) => format!("has the unknown option `{option}`"),
                None if Mapping::is_reserved(path) => {
                    "is a name of Terraform's. Rename it, and give the API's in `field`".into()
                }
                None if parent.is_some_and(|parent| parent.is_none_or(|parent| parent.shape.leaf != Leaf::Object)) => {
                    "is not below an attribute whose type is `object`".into()
                }
                None if field.shape.leaf == Leaf::Object && self.members(path).next().is_none() => {
                    format!("has no members. Add \"{path}.NAME\", or make its type `json`")
                }
                None if field.options.nested.is_some() => "has `nested`. Give each member a line of its own".into(),
                None => continue,
            };
            return Err(format!("the attribute `{path}` {fault}"));
        }
        for (step, calls) in [("create", &self.create), ("read", &self.read), ("delete", &self.delete)] {
            require(!calls.0.is_empty(), || format!("`{step}` needs a request"))?;
        }
        self.calls().try_for_each(|call| self.check_call(call))?;
        for name in self.sample.keys().chain(self.sample_update.keys()) {
            let is_argument = self.attributes.get(name).is_some_and(|field| field.options.is_argument());
            require(is_argument, || format!("a sample has `{name}`, which is no argument"))?;
        }
        let can_be_found =
            !self.list.0.is_empty() || self.keys().iter().all(|key| self.natural_key.iter().any(|name| name == key));
        require(self.natural_key.is_empty() || can_be_found, || "`natural_key` needs a `list` to search".into())?;
        self.members("").try_for_each(|member| self.check_sent(member))
    }

    fn check_call(&self, call: &Call) -> Result<(), String> {
        let waited = call.wait.iter().flat_map(|wait| &wait.request).flat_map(|request| request.names());
        for name in call.request.names().chain(waited.filter(|name| !name.starts_with('/'))) {
            let is_scalar =
                !name.contains('.') && self.attributes.get(name).is_some_and(|field| field.shape.is_scalar());
            require(is_scalar, || {
                format!("\"{}\" has {{{name}}}, which is no string, number or bool of [attributes]", call.request)
            })?;
        }
        for name in call.fields.iter().flatten().chain(&call.select).chain(call.rename.keys()) {
            let exists = !name.contains('.') && self.attributes.contains_key(name);
            require(exists, || format!("\"{}\" names `{name}`, which is not a top-level attribute", call.request))?;
        }
        let waits_for_nothing = call.wait.as_ref().is_some_and(|wait| wait.done.is_empty() && wait.pending.is_empty());
        require(!waits_for_nothing, || format!("the `wait` of \"{}\" needs `done` or `pending`", call.request))?;
        let status = call.gone.as_ref().and_then(|gone| gone.status);
        require(status.is_none_or(Gone::may_have), || {
            let cause = "which a live object may get too. Read it from a list, with `select`";
            format!("the `gone` of \"{}\" has a status {cause}", call.request)
        })?;
        let is_vague = call
            .gone
            .as_ref()
            .is_some_and(|gone| gone.body.is_empty() && gone.field.is_none() && gone.status != Some(410));
        require(!is_vague, || format!("the `gone` of \"{}\" needs `body` or `field`", call.request))
    }

    fn check_sent(&self, member: Member) -> Result<(), String> {
        let (name, options) = (member.name, &member.field.options);
        if !options.is_argument() || options.local || options.unsupported.is_some() {
            return Ok(());
        }
        let sends = |steps| self.sends(steps, name);
        let is_in_create = self.create.0.iter().any(|call| call.request.names().any(|named| named == name));
        require(is_in_create || sends(&self.create) || member.field.after_create && sends(&self.update), || {
            format!("no step of `create` sends `{name}`. Add it to one, or mark it `after_create`")
        })?;
        require(options.replace || options.write_only || sends(&self.update), || {
            format!("no step of `update` sends `{name}`. Add it to one, or mark it `replace`")
        })
    }

    /// Whether one of the steps has it in its body or its query.
    pub fn sends(&self, steps: &crate::Steps, name: &str) -> bool {
        steps.0.iter().any(|call| {
            let mut in_query = call.request.query.iter().flat_map(|(_, value)| value.names());
            in_query.any(|named| named == name) || self.sent_by(steps, call).iter().any(|sent| sent.name == name)
        })
    }

    fn attributes_below(&self, parent: &str) -> Attributes {
        self.members(parent).map(|member| (member.name.into(), self.attribute(member))).collect()
    }

    fn attribute(&self, Member { name, path, field }: Member) -> Attribute {
        let mut attribute = field.options.clone();
        let leaf = match field.shape.leaf {
            Leaf::Integer | Leaf::Number => Type::Number,
            Leaf::Bool => Type::Bool,
            _ => Type::String,
        };
        let (ty, nesting) = match field.shape.collection {
            None => (leaf, Nesting::Single),
            Some(Collection::List) => (Type::List(leaf.into()), Nesting::List),
            Some(Collection::Set) => (Type::Set(leaf.into()), Nesting::Set),
            Some(Collection::Map) => (Type::Map(leaf.into()), Nesting::Map),
        };
        if field.shape.leaf == Leaf::Object {
            attribute.nested = Some(Nested { nesting, attributes: self.attributes_below(path), ..Nested::default() });
        } else {
            attribute.ty = Some(ty);
        }
        attribute.whole |= field.shape.leaf == Leaf::Integer;
        if field.shape.leaf == Leaf::Json {
            attribute.format = Some(Format::Json);
            attribute.equivalence.push(Equivalence::Json);
        }
        let is_top = name == path;
        let is_key = is_top && self.keys().contains(&name);
        attribute.key |= is_key && attribute.is_computed();
        attribute.may_be_empty |= attribute.is_computed() && !is_key;
        attribute.unreturned |= field.path_only && !is_key;
        if is_top && attribute.mode == Mode::OptionalComputed && attribute.default.is_null() {
            attribute.warn_when_removed.get_or_insert_with(|| "Set it to the value that you want.".into());
        }
        attribute
    }

    pub fn resource(&self) -> Schema {
        let keys = self.keys();
        // Not every step needs all of them, but none can be learnt from a read.
        let mut parts: Vec<&str> = Vec::new();
        for name in self.calls().flat_map(|call| call.request.path.names()) {
            let is_needed = self.attributes.get(name).is_some_and(|field| field.path_only) && !keys.contains(&name);
            parts.extend((is_needed && !parts.contains(&name)).then_some(name));
        }
        parts.extend(&keys);
        let form = format!("{{{}*}}", parts.join("}/{"));
        Schema {
            description: self.description.clone(),
            attributes: self.attributes_below(""),
            import: Vec::from_iter((!parts.is_empty()).then_some(form)),
            identity: (!parts.is_empty()).then(|| Identity {
                required: parts.iter().map(|name| name.to_string()).collect(),
                ..Identity::default()
            }),
            natural_key: self.natural_key.clone(),
            timeouts: self.timeouts.clone(),
            ..Schema::default()
        }
    }

    pub fn data_source(&self) -> Schema {
        let needed: Vec<&str> = self.read.0.iter().flat_map(|call| call.request.names()).chain(self.keys()).collect();
        let mirror = |(name, attribute): (String, Attribute)| match needed.contains(&name.as_str()) {
            true => Some((name, Attribute { mode: Mode::Required, may_be_empty: false, ..attribute.to_computed() })),
            false => attribute.is_returned().then(|| (name, attribute.to_computed())),
        };
        let attributes = self.attributes_below("").into_iter().filter_map(mirror).collect();
        Schema { description: self.description.clone(), attributes, ..Schema::default() }
    }

    /// The arguments of its list. None unless that and its elements give the whole identity.
    pub fn filter(&self) -> Option<Schema> {
        let (list, resource) = (self.list.0.first()?, self.resource());
        let is_given = |name: &String| {
            list.request.names().any(|named| named == name)
                || self.attributes.get(name).is_some_and(|field| {
                    !field.path_only || field.read.is_some() || self.keys().last() == Some(&name.as_str())
                })
        };
        if !resource.identity?.required.iter().all(is_given) {
            return None;
        }
        let argument = |name: &str| {
            let mode =
                if list.request.path.names().any(|named| named == name) { Mode::Required } else { Mode::Optional };
            Some((
                name.to_owned(),
                Attribute { mode, may_be_empty: false, ..resource.attributes.get(name)?.to_computed() },
            ))
        };
        Some(Schema {
            description: self.description.clone(),
            attributes: list.request.names().filter_map(argument).collect(),
            ..Schema::default()
        })
    }

    /// The lines of a manifest's `allow`.
    pub fn grants(&self) -> BTreeSet<String> {
        let line = |access: &str, operation: String, parameters: Vec<&str>| {
            format!("{access} {operation}{}{}", if parameters.is_empty() { "" } else { "?" }, parameters.join("&"))
        };
        let mut lines = BTreeSet::new();
        for call in self.calls() {
            let method = call.request.method.as_str();
            let is_read = self.read.0.iter().chain(&self.list.0).any(|read| std::ptr::eq(read, call));
            let access = match call.repeatable.unwrap_or(method == "DELETE") {
                _ if is_read || method == "GET" => "read",
                true => "repeatable",
                false => "write",
            };
            lines.insert(line(access, call.request.operation(), call.parameters().map(String::as_str).collect()));
            for poll in call.wait.iter().flat_map(|wait| &wait.request) {
                lines.insert(line(
                    "read",
                    poll.operation(),
                    poll.query.iter().map(|(name, _)| name.as_str()).collect(),
                ));
            }
        }
        lines
    }
}

fn require(holds: bool, fault: impl FnOnce() -> String) -> Result<(), String> {
    if holds { Ok(()) } else { Err(fault()) }
}
