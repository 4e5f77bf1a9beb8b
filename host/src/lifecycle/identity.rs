//! Terraform's resource identity.

use tfwasm_model::schema::Schema;
use tfwasm_model::{Type, Value};

use super::{Inputs, Kind, Operation, Provider};
use crate::package::Route;

pub fn identity_type(schema: &Schema) -> Option<Type> {
    let identity = schema.identity.as_ref()?;
    let ty = |name: &String| schema.attributes.get(name).map_or(Type::String, |attribute| attribute.value_type());
    Some(Type::Object(
        identity.required.iter().chain(&identity.optional).map(|name| (name.clone(), ty(name))).collect(),
    ))
}

impl Provider {
    /// An object stays in its account, so a fact that the prior identity has costs no call.
    pub async fn identity(&self, route: &Route, state: &Value, prior: &Value) -> Value {
        let Some(identity) = route.schema.identity.as_ref().filter(|_| !state.is_null()) else { return Value::Null };
        let mut found = Value::Null;
        for name in identity.required.iter().chain(&identity.optional) {
            let value = match route.schema.attributes.contains_key(name) {
                true if !state[name].is_zero() => state[name].clone(),
                true => prior[name].clone(),
                false if !prior[name].is_null() => prior[name].clone(),
                false => self.run(Operation::new(Kind::Fact, name, Inputs::default()), &Value::Null).await.state,
            };
            found.set(name, value);
        }
        found
    }
}
