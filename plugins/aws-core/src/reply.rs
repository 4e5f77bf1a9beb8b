//! AWS's answers and refusals, in XML and in JSON. A refusal with one of the `gone_codes` is a "gone" error.

use tfwasm_sdk::ErrorKind;
use tfwasm_sdk::http::Response;
use tfwasm_sdk::prelude::*;

use crate::Xml;

pub fn xml(action: &str, response: &Response, gone_codes: &[&str]) -> Result<Xml> {
    if response.is_success() {
        let reply = Xml::parse(&response.text())?;
        if reply.name != format!("{action}Response") {
            bail!("the reply to {action} is a <{}>, not AWS's answer", reply.name);
        }
        return Ok(reply);
    }
    let reply = Xml::parse(&response.text()).unwrap_or_default();
    let (code, message) = match reply.find("Error").or(reply.find("Errors/Error")) {
        Some(details) => (details.text("Code"), details.text("Message")),
        // Route 53 refuses a batch of changes with a list.
        None if reply.find("Messages").is_some() => (reply.name.clone(), reply.texts("Messages").join("; ")),
        None => Default::default(),
    };
    let message = format!("{message} (request id {}{})", reply.text("RequestId"), reply.text("RequestID"));
    Err(refusal(action, response, &code, &message, gone_codes))
}

/// An empty answer is null.
pub fn json(action: &str, response: &Response, gone_codes: &[&str]) -> Result<Json> {
    if response.is_success() {
        return if response.body.is_empty() { Ok(Json::Null) } else { response.json() };
    }
    let reply: Json = response.json().unwrap_or_default();
    // The code may come as `namespace#Code` or as `Code:url`.
    let spelled = response.header("x-amzn-errortype").or(reply["__type"].as_str()).unwrap_or_default();
    let code = spelled.split(':').next().and_then(|name| name.rsplit('#').next()).unwrap_or_default();
    let message = reply["Message"].as_str().or(reply["message"].as_str()).unwrap_or_default();
    Err(refusal(action, response, code, message, gone_codes))
}

fn refusal(action: &str, response: &Response, code: &str, message: &str, gone_codes: &[&str]) -> Error {
    let mut error = match code {
        "" => Error::new(format!("{action} was answered with status {}", response.status)),
        _ => Error::new(format!("{action} failed with {code}: {message}")).with_code(code),
    };
    error.status = Some(response.status);
    if gone_codes.contains(&code) {
        error.kind = ErrorKind::Gone;
    }
    error
}
