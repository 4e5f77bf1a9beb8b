//! Takes a public address from an instance whose configuration no longer asks for it.
//!
//! Terraform deletes an address before it updates the instance that had it. And it plans no update at all for an
//! instance whose `nat_ip` was only left out. So each instance's plan leaves a note, and no address is taken from an
//! instance that left none.

use google_core::json::Members;
use tfwasm_sdk::prelude::*;

use crate::api::Object;

/// What an instance's plan means for the address that it has.
#[derive(Clone, Copy)]
pub enum Claim {
    Kept,
    /// Its own update gives it another address, or none.
    Dropped,
    /// Any address will do.
    Open,
}

pub fn note(address: &str, instance_id: &str, claim: Claim) {
    for (key, applies) in [("dropped", matches!(claim, Claim::Dropped)), ("open", matches!(claim, Claim::Open))] {
        host::note_plan(&format!("{key} address {address}"), applies.then_some(instance_id));
    }
}

/// Before another instance gets the address. One that drops it does so in its own update, which runs meanwhile.
pub fn take_if_open(address: &str) -> Result<()> {
    let Some(holder) = host::planned(&format!("open address {address}")) else { return Ok(()) };
    let instance = Object::at(&holder)?;
    let Some((interface, old)) = remove(&instance, address)? else { return Ok(()) };
    let body = json!({ "type": "ONE_TO_ONE_NAT", "name": old["name"], "networkTier": old["networkTier"] });
    instance.run(instance.post("addAccessConfig", body).query("networkInterface", interface))?;
    let message = format!(
        "{address} was taken from the instance {}, which sets no `nat_ip` and now has an ephemeral address. The next \
         apply updates whatever refers to that.",
        instance.name
    );
    host::warn("", &message);
    Ok(())
}

/// Before the address is deleted, which the API refuses while it is in use.
pub fn free(address: &str) -> Result<()> {
    match host::planned(&format!("dropped address {address}")) {
        Some(holder) => remove(&Object::at(&holder)?, address).map(drop),
        None => take_if_open(address),
    }
}

/// Gives the name of the interface that had the address, and its access config.
fn remove(instance: &Object, address: &str) -> Result<Option<(String, Json)>> {
    for interface in instance.find()?.unwrap_or_default().items("networkInterfaces") {
        if let Some(config) = interface.items("accessConfigs").iter().find(|config| config["natIP"] == address) {
            let request = instance.call("POST", "deleteAccessConfig").query("accessConfig", config.text("name"));
            instance.run(request.query("networkInterface", interface.text("name")))?;
            return Ok(Some((interface.text("name"), config.clone())));
        }
    }
    Ok(None)
}
