//! The traits that a plugin implements.

use tfwasm_model::{Value, schema};

use crate::{Change, Convert, Draft, Report, Result, host};

/// A plugin's client for its API, made anew for each call.
pub trait Api: Sized {
    /// `subject` is the resource or data source that the call is about, for attributes such as `region`.
    fn connect(subject: &Value) -> Result<Self>;
}

/// A resource type or data source. `#[derive(Schema)]` implements it, and writes the views.
pub trait Schema: Convert {
    /// The arguments, with their defaults.
    type Plan: Convert;
    /// What a state, an import id or a create knew. Most of it is optional.
    type Prior: Convert;
    /// What only `create` can tell: the computed fields marked `key` or `unreturned`.
    type Key: Convert;
    /// One flag for each field.
    type Fields: Fields;
    /// The type's name, then its aliases.
    const NAMES: &[&str];
    /// The arguments of its [`Mirror`](crate::Mirror).
    const MIRROR_BY: &[&str];

    /// All that the struct declares.
    fn schema() -> schema::Schema;

    /// As [`Attribute::keep_spelling`](crate::Attribute::keep_spelling).
    #[doc(hidden)]
    fn keep_spellings(_value: &mut Value, _known: &Value) {}
}

/// A struct with one flag for each field.
pub trait Fields {
    /// Sets each flag by its field's name.
    fn flag(is_flagged: &dyn Fn(&str) -> bool) -> Self;
}

/// A managed resource. It also implements [`Update`] if any argument changes in place, and [`LookUp`] if
/// it has a natural key.
pub trait Resource: Schema {
    /// The client that each method is given.
    type Api: Api;

    /// Makes the object and waits until it is ready. If anything follows the request that makes it, call
    /// [`checkpoint`](Resource::checkpoint) first.
    fn create(api: &Self::Api, plan: &Self::Plan) -> Result<Self::Key>;

    /// The object as the API has it now. `None` only when the API says that it does not exist.
    fn read(api: &Self::Api, prior: Self::Prior) -> Result<Option<Self>>;

    /// Deletes the object and waits until it has gone. The host then reads it, to see that it has. If it is meant
    /// to stay, call [`host::leave_in_place`].
    fn delete(api: &Self::Api, prior: Self::Prior) -> Result<()>;

    /// Checks rules that the schema cannot state. It runs once every number, bool, choice and block is
    /// known. A string that is not reads as [`Report::UNKNOWN`], and a complaint about it is dropped.
    fn validate(_config: &Self::Plan, _report: &Report) {}

    /// Amends the host's plan.
    fn plan(_api: &Self::Api, _draft: &mut Draft<Self>) -> Result<()> {
        Ok(())
    }

    /// Completes what the host parsed from an import id. `parsed` also holds any part of the id that
    /// is not an attribute.
    fn import(_api: &Self::Api, parsed: Value) -> Result<Value> {
        Ok(parsed)
    }

    /// Rewrites a state of an older version, or of another type that a `moved` block names.
    fn upgrade(_stored_type: &str, _stored_version: u32, stored: Value) -> Result<Value> {
        Ok(stored)
    }

    /// Changes the derived schema, for what is easier said in code. `name` is the type or its alias.
    fn amend(_name: &str, _schema: &mut schema::Schema) {}

    /// Tells the host that the object exists, so that it reaches the state whatever fails later.
    fn checkpoint(key: &Self::Key) {
        host::checkpoint(&key.to_value());
    }
}

/// A resource with an argument that changes in place.
#[diagnostic::on_unimplemented(
    message = "`{Self}` has an argument that changes in place, but does not implement `Update`",
    note = "implement `Update`, or mark each argument `#[tf(replace)]`"
)]
pub trait Update: Resource {
    /// Sends what has changed. The host then reads the object.
    fn update(api: &Self::Api, change: &Change<Self>) -> Result<()>;
}

/// A resource with a `natural_key`.
#[diagnostic::on_unimplemented(message = "`{Self}` declares a `natural_key`, but does not implement `LookUp`")]
pub trait LookUp: Resource {
    /// The object that already has the planned natural key, if there is one.
    fn look_up(api: &Self::Api, plan: &Self::Plan) -> Result<Option<Self::Key>>;
}

/// Leads to `Update` and `LookUp` where the schema needs them, so that leaving one out does not compile.
pub trait Managed: Resource {
    /// [`Update::update`], if the type has it.
    fn update_in_place(_api: &Self::Api, _change: &Change<Self>) -> Result<()> {
        Ok(())
    }

    /// [`LookUp::look_up`], if the type has it.
    fn find_by_key(_api: &Self::Api, _plan: &Self::Plan) -> Result<Option<Self::Key>> {
        Ok(None)
    }
}

/// A data source. For one that only reads a resource type, see [`Mirror`](crate::Mirror).
pub trait DataSource: Schema {
    /// The client that `read` is given.
    type Api: Api;

    /// What the API has for these arguments.
    fn read(api: &Self::Api, query: Self::Plan) -> Result<Self>;

    /// As [`Resource::amend`].
    fn amend(_name: &str, _schema: &mut schema::Schema) {}
}
