//! Whether a 404 is about an object, or comes from a wrong endpoint or a gateway.

use tfwasm_core::http::{Request, Response};

use crate::Service;
use crate::grant::path_parameters;
use crate::world::Call;

#[derive(Debug, PartialEq)]
pub enum Verdict {
    OfTheObject,
    /// The reply cannot tell. The answer to this request will.
    Confirm(Box<Request>),
    Foreign,
}

pub fn judge(call: &Call, response: &Response) -> Verdict {
    let Call { service, request, operations, .. } = call;
    let Some(rules) = &service.not_found else { return Verdict::OfTheObject };
    let body = response.text();
    let rule = rules.iter().find(|rule| {
        call.is_among(&rule.operations) && (rule.body.is_empty() || rule.body.iter().any(|text| body.contains(text)))
    });
    let Some(rule) = rule else { return Verdict::Foreign };
    let Some(pattern) = &rule.confirm else { return Verdict::OfTheObject };
    let granted = operations.first().copied().unwrap_or_default();
    let path = path_parameters(granted, &request.path)
        .fold(pattern.clone(), |path, (name, value)| path.replace(&format!("{{{name}}}"), value));
    if path.contains('{') {
        return Verdict::Foreign;
    }
    let (service, region) = (request.service.clone(), request.region.clone());
    Verdict::Confirm(Box::new(Request { service, region, method: "GET".into(), path, ..Request::default() }))
}

/// Whether the answer to a confirming request shows that the API is there. The object's parent may have gone too.
pub fn confirms(service: &Service, answer: &Response) -> bool {
    let body = answer.text();
    let mut certain = service.not_found.iter().flatten().filter(|rule| rule.confirm.is_none());
    let is_of_the_parent = answer.status == 404 && certain.any(|rule| rule.body.iter().any(|text| body.contains(text)));
    (answer.is_success() || is_of_the_parent) && !answer.is_web_page()
}
