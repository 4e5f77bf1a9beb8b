use tfwasm_sdk::prelude::*;

pub const REST: Service = Service::new("rest");

pub struct Client;

impl Api for Client {
    fn connect(_: &Value) -> Result<Client> {
        Ok(Client)
    }
}

impl Client {
    pub fn create<Key: Convert>(&self, kind: &str, body: &impl Convert) -> Result<Key> {
        Key::from_value(&REST.post(path!("/v1/{}", kind)).json(&body.to_value()).fetch()?)
    }

    pub fn read<State: Convert>(&self, kind: &str, id: &str) -> Result<Option<State>> {
        REST.get(path!("/v1/{}/{}", kind, id)).find::<Value>()?.as_ref().map(State::from_value).transpose()
    }

    pub fn delete(&self, kind: &str, id: &str) -> Result<()> {
        REST.delete(path!("/v1/{}/{}", kind, id)).ok().map(drop)
    }
}
