//! The call of a function.

use anyhow::Result;
use tfwasm_core::kind::TypeKind;
use tfwasm_model::{Type, Value};

use super::Calls;
use crate::values::{decode, encode};
use crate::wire;

impl Calls {
    pub(super) async fn call(&self, request: wire::CallRequest) -> Result<wire::CallResponse> {
        let route = self.route(TypeKind::Function, &request.name)?;
        let (parameters, mut arguments) = (&route.schema.parameters, Value::Map(Default::default()));
        for (name, argument) in parameters.iter().zip(request.arguments) {
            arguments.set(name, decode(route.ty.at(name).unwrap_or(&Type::Dynamic), &Some(argument))?);
        }
        let outcome = self.runner.provider.call(route, &arguments).await;
        let Some(error) = outcome.error() else {
            let result = encode(route.schema.returns.as_ref().unwrap_or(&Type::Dynamic), &outcome.state)?;
            return Ok(wire::CallResponse { result, failure: None });
        };
        let argument = parameters.iter().position(|name| error.path.steps().first() == Some(name));
        // Terraform puts the argument's name before the text, and a full stop after it.
        let text = error
            .detail
            .strip_prefix(&format!("`{}`: ", error.path))
            .filter(|_| error.path.steps().len() == 1)
            .unwrap_or(&error.detail);
        let failure = wire::call_response::Failure {
            text: text.trim_end_matches('.').into(),
            argument: argument.map(|position| position as i64),
        };
        Ok(wire::CallResponse { result: None, failure: Some(failure) })
    }
}
