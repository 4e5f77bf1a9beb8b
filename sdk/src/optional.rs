//! Lists, ephemeral resources, functions and actions.

use std::time::Duration;

use serde_json::Value as Json;

use crate::{Api, Attribute, Result, Schema};

/// The list of a resource type, for `terraform query`. Its fields are its filter, and the type needs an `identity`.
pub trait List: Schema {
    /// The client that `page` is given.
    type Api: Api;

    /// One page of the objects that match. `cursor` is None, and then each `next` in turn.
    fn page(&self, api: &Self::Api, cursor: Option<&str>) -> Result<Page>;
}

/// One page of a [`List`].
#[derive(Debug, Default)]
pub struct Page {
    pub(crate) objects: Vec<(String, Json)>,
    pub(crate) next: Option<String>,
}

impl Page {
    /// Each object's name for people, and a JSON object of its identity. The host adds the members that the filter has.
    pub fn new(objects: impl IntoIterator<Item = (impl Into<String>, Json)>, next: Option<String>) -> Page {
        Page { objects: objects.into_iter().map(|(name, identity)| (name.into(), identity)).collect(), next }
    }
}

/// An ephemeral resource: a value, such as a token, that is in no plan or state. Its writes need `ephemeral` grants.
pub trait Ephemeral: Schema {
    /// The client that each method is given.
    type Api: Api;

    /// Runs once in the plan, and again in the apply.
    fn open(api: &Self::Api, config: Self::Plan) -> Result<Opened<Self>>;

    /// Keeps the result valid, and says when to do so again.
    fn renew(_api: &Self::Api, _lease: &str) -> Result<Option<Duration>> {
        Ok(None)
    }

    /// Runs when Terraform no longer needs the result, if it has a lease.
    fn close(_api: &Self::Api, _lease: &str) -> Result<()> {
        Ok(())
    }
}

/// What [`Ephemeral::open`] gives.
pub struct Opened<E> {
    pub(crate) result: E,
    pub(crate) lease: Option<String>,
    pub(crate) renew_in: Option<Duration>,
}

impl<E> Opened<E> {
    /// A result that needs neither renewing nor closing.
    pub fn new(result: E) -> Opened<E> {
        Opened { result, lease: None, renew_in: None }
    }

    /// One that is to be closed, and renewed if `renew_in` says when. Both are given `lease`.
    pub fn leased(result: E, lease: impl Into<String>, renew_in: Option<Duration>) -> Opened<E> {
        Opened { result, lease: Some(lease.into()), renew_in }
    }
}

/// A function. Its fields are its parameters, in order. It reaches no settings, requests, clock or randomness.
pub trait Function: Schema {
    /// The type of its result.
    type Output: Attribute;

    /// Name the argument at fault with [`Error::at`](crate::Error::at).
    fn call(self) -> Result<Self::Output>;
}

/// An action. Its fields are its arguments.
pub trait Action: Schema {
    /// The client that `invoke` is given.
    type Api: Api;

    /// Does the work, and tells of it with [`host::progress`](crate::host::progress).
    fn invoke(&self, api: &Self::Api) -> Result<()>;
}
