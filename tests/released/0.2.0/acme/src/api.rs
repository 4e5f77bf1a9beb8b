use tfwasm_sdk::prelude::*;

/// The client that each resource is given.
pub struct Client {
    pub service: Service,
}

impl Api for Client {
    fn connect(_resource: &Value) -> Result<Client> {
        // The name of a service in tfwasm.toml, which has its address.
        Ok(Client { service: Service::new("api").error_message("/error") })
    }
}
