//! Fly's two APIs, and what each means by "not found".

mod addresses;
mod graphql;

use serde::de::DeserializeOwned;
use tfwasm_sdk::ErrorKind;
use tfwasm_sdk::http::{Request, Response};
use tfwasm_sdk::prelude::*;

pub const MACHINES: Service = Service::new("machines");

pub struct Fly;

impl Api for Fly {
    fn connect(_: &Value) -> Result<Fly> {
        Ok(Fly)
    }
}

impl Fly {
    /// Sends a request to the Machines API. A 404 means "gone" only in Fly's own words, not in a proxy's.
    pub fn send(&self, request: Request) -> Result<Response> {
        let response = request.send()?;
        if response.status == 404 && !response.json::<Json>().is_ok_and(|body| body["error"].is_string()) {
            bail!("the 404 is not one of the Machines API's; check fly_http_endpoint and any proxy");
        }
        response.ok()
    }

    pub fn fetch<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.send(request)?.json()
    }

    pub fn find<T: DeserializeOwned>(&self, request: Request) -> Result<Option<T>> {
        http::unless_gone(self.fetch(request))
    }

    /// An app that the token may not see is an error, not `false`.
    pub fn has_app(&self, app: &str) -> Result<bool> {
        Ok(self.find::<Json>(MACHINES.get(path!("/v1/apps/{}", app)))?.is_some())
    }
}

/// Makes an object that has no unique name, and gives its id. If Fly's answer is lost, the object is the one that
/// `list_alike` has gained; the lock keeps this run's other creates from being mistaken for it.
pub fn create_unnamed(
    lock: &str,
    list_alike: impl Fn() -> Result<Vec<String>>,
    create: impl FnOnce() -> Result<String>,
) -> Result<String> {
    host::lock(lock)?;
    let before = list_alike()?;
    create().or_else(|error| {
        if !may_have_happened(&error) {
            return Err(error);
        }
        let after = list_alike().unwrap_or_default();
        match after.iter().filter(|id| !before.contains(id)).collect::<Vec<_>>()[..] {
            [id] => Ok(id.clone()),
            _ => Err(error),
        }
    })
}

fn may_have_happened(error: &Error) -> bool {
    match error.kind {
        ErrorKind::UnknownOutcome => true,
        ErrorKind::Failed => error.code.is_none() && !matches!(error.status, Some(400..=407 | 409..=499)),
        _ => false,
    }
}
