//! The policy of a function, or of one of its versions or aliases.

use aws_core::reply;
use tfwasm_sdk::http::Request;
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::serde_json;

const NOT_FOUND: &[&str] = &["ResourceNotFoundException"];

pub struct Lambda(Service);

impl Api for Lambda {
    fn connect(subject: &Value) -> Result<Lambda> {
        Ok(Lambda(Service::new("lambda").in_region(Some(&aws_core::region(subject)))))
    }
}

/// What follows `function:` in an ARN, or else the whole name.
pub fn function_and_qualifier(name: &str) -> &str {
    name.split_once(":function:").map_or(name, |(_, rest)| rest)
}

pub struct Policy<'a> {
    pub lambda: &'a Lambda,
    pub function: &'a str,
    pub qualifier: Option<&'a str>,
}

impl Policy<'_> {
    fn send(&self, action: &str, request: Request, gone_codes: &[&str]) -> Result<Json> {
        let request = self.qualifier.iter().fold(request, |request, qualifier| request.query("Qualifier", qualifier));
        reply::json(action, &request.send()?, gone_codes)
    }

    /// Lambda can lose one of two changes that reach a function's policy together.
    fn lock(&self) -> Result<()> {
        host::lock(&format!(
            "policy of {}",
            function_and_qualifier(self.function).split(':').next().unwrap_or_default()
        ))
    }

    pub fn statements(&self) -> Result<Vec<Json>> {
        let request = self.lambda.0.get(path!("/2015-03-31/functions/{}/policy", self.function));
        let Some(reply) = http::unless_gone(self.send("GetPolicy", request, NOT_FOUND))? else { return Ok(Vec::new()) };
        let policy: Json = serde_json::from_str(reply["Policy"].as_str().unwrap_or_default())?;
        policy["Statement"].as_array().cloned().ok_or_else(|| Error::new("the function's policy has no statements"))
    }

    pub fn statement(&self, id: &str) -> Result<Option<Json>> {
        Ok(self.statements()?.into_iter().find(|statement| statement["Sid"] == id))
    }

    pub fn add(&self, mut parameters: Json) -> Result<()> {
        self.lock()?;
        parameters.as_object_mut().into_iter().for_each(|members| members.retain(|_, value| !value.is_null()));
        let request = self.lambda.0.post(path!("/2015-03-31/functions/{}/policy", self.function)).json(&parameters);
        self.send("AddPermission", request, &[]).map(drop)
    }

    pub fn remove(&self, id: &str) -> Result<()> {
        self.lock()?;
        let request = self.lambda.0.delete(path!("/2015-03-31/functions/{}/policy/{}", self.function, id));
        self.send("RemovePermission", request, NOT_FOUND).map(drop)
    }
}
