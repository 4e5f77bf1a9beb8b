//! The `Location` and `Link` headers, in the terms of a plugin: a path below its service, and no credential.

use tfwasm_core::http::{Request, Response};
use tfwasm_core::secrets::holds_credential_placeholder;
use url::Url;

/// Rewrites both headers, and removes whatever in them leads out of the service.
pub fn localise(base_url: &str, request: &Request, response: &mut Response) {
    let local = |reference: &str| local_target(base_url, request, reference);
    if let Some(target) = response.headers.remove("location").and_then(|reference| local(&reference)) {
        response.headers.insert("location".into(), target);
    }
    if let Some(links) = response.headers.remove("link") {
        let link = |entry: &str| {
            let (reference, parameters) = entry.split_once('>')?;
            // Behind a proxy an API may not know its own address. Its next page is still told by the query.
            let query_alone = || local(&format!("?{}", reference.split_once('?')?.1));
            let target = local(reference).or_else(query_alone).unwrap_or_default();
            Some(format!("<{target}>{}", parameters.trim_end().trim_end_matches(',')))
        };
        response.headers.insert("link".into(), Vec::from_iter(links.split('<').skip(1).filter_map(link)).join(", "));
    }
}

fn local_target(base_url: &str, request: &Request, reference: &str) -> Option<String> {
    let base = Url::parse(base_url).ok()?;
    let url = Url::parse(&format!("{base_url}{}", request.target())).ok()?.join(reference.trim()).ok()?;
    let path = url.path().strip_prefix(base.path().trim_end_matches('/'))?;
    let is_inside = url.origin() == base.origin() && path.starts_with('/');
    let is_plain =
        |(name, value): &(String, String)| ![name, value].iter().any(|text| holds_credential_placeholder(text));
    let query = url.query_pairs().into_owned().filter(is_plain).collect();
    is_inside.then(|| Request { path: path.into(), query, ..Request::default() }.target())
}
