//! An app's IP addresses. Only GraphQL knows their ids and types.

use serde::Deserialize;
use tfwasm_sdk::prelude::*;

use super::{DEFAULT_NETWORK, Fly};

const LIST: &str = "query($app: String!, $after: String) { app(name: $app) { ipAddresses(after: $after) { \
    nodes { id address type region network { name } } pageInfo { hasNextPage endCursor } } } }";
const ALLOCATE: &str = "mutation($app: ID!, $type: IPAddressType!, $region: String, $network: String) { \
    allocateIpAddress(input: {appId: $app, type: $type, region: $region, network: $network}) { \
    ipAddress { id } app { sharedIpAddress } } }";
const NETWORK: &str = "query($app: String!) { app(name: $app) { network } }";
const RELEASE: &str =
    "mutation($app: ID!, $ip: String) { releaseIpAddress(input: {appId: $app, ip: $ip}) { app { name } } }";

#[derive(Deserialize)]
pub struct Address {
    pub id: String,
    pub address: IpAddr,
    #[serde(rename = "type")]
    pub kind: String,
    pub region: Option<String>,
    pub network: Option<Network>,
}

#[derive(Deserialize)]
pub struct Network {
    pub name: String,
}

impl Fly {
    pub fn addresses(&self, app: &str) -> Result<Vec<Address>> {
        self.every(LIST, json!({ "app": app }), "/app/ipAddresses")
    }

    /// Either key will do: an import has no id, and some states of the original have no address.
    pub fn find_ip(&self, app: &str, id: Option<String>, address: Option<IpAddr>) -> Result<Option<Address>> {
        if id.is_none() && address.is_none() {
            bail!("the state has neither an id nor an address; remove it and import the address as APP,ADDRESS");
        }
        let is_wanted = |held: &Address| id.as_ref() == Some(&held.id) || address == Some(held.address);
        Ok(self.addresses(app)?.into_iter().find(is_wanted))
    }

    pub fn network_of(&self, app: &str) -> Result<Option<String>> {
        self.graphql(NETWORK, json!({ "app": app }), "/app/network")
    }

    /// Gives the id of the new address.
    pub fn allocate_ip(&self, app: &str, kind: &str, region: &str, network: Option<&str>) -> Result<String> {
        let mut variables = json!({ "app": app, "type": kind, "region": region });
        if let Some(network) = network.filter(|name| !["", DEFAULT_NETWORK].contains(name)) {
            variables["network"] = network.into();
        }
        host::create_among(
            &format!("addresses of {app}"),
            || Ok(self.addresses(app)?.into_iter().filter(|held| held.kind == kind).map(|held| held.id).collect()),
            || self.graphql(ALLOCATE, variables, "/allocateIpAddress/ipAddress/id"),
        )
    }

    pub fn allocate_shared_ip(&self, app: &str) -> Result<IpAddr> {
        let variables = json!({ "app": app, "type": "shared_v4", "region": "global" });
        self.graphql(ALLOCATE, variables, "/allocateIpAddress/app/sharedIpAddress")
    }

    pub fn release_ip(&self, app: &str, address: IpAddr) -> Result<()> {
        self.graphql::<String>(RELEASE, json!({ "app": app, "ip": address }), "/releaseIpAddress/app/name").map(drop)
    }
}
