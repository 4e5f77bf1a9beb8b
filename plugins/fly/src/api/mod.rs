//! Fly's two APIs, and what each means by "not found".

mod addresses;
mod graphql;

use serde::de::DeserializeOwned;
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
