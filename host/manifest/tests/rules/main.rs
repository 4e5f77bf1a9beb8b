//! The rules that follow from a manifest, as tables.

mod checks;
mod not_found;
mod policy;
mod retry;

use tfwasm_core::http::{Request, Response};
use tfwasm_core::operation::Phase;
use tfwasm_core::secrets::Secrets;
use tfwasm_manifest::Manifest;
use tfwasm_manifest::world::Call;

const MANIFEST: &str = include_str!("manifest.toml");

/// From a line such as `rest GET /things?name=a`.
fn request(line: &str) -> Request {
    let [service, method, target] = line.split(' ').collect::<Vec<_>>()[..] else { panic!("{line}") };
    let (path, query) = target.split_once('?').unwrap_or((target, ""));
    let query = form_urlencoded::parse(query.as_bytes()).into_owned().collect();
    Request { service: service.into(), method: method.into(), path: path.into(), query, ..Request::default() }
}

fn response(status: u16, body: &str) -> Response {
    Response { status, body: body.into(), ..Response::default() }
}

fn with_call<T>(line: &str, phase: Phase, judge: impl FnOnce(&Call) -> T) -> T {
    let (manifest, request) = (Manifest::parse(MANIFEST).unwrap(), request(line));
    let granted = tfwasm_manifest::policy::judge(&manifest, "shop", &request).unwrap();
    judge(&Call {
        request: &request,
        service: granted.service,
        operations: &granted.operations,
        access: granted.access,
        phase,
        secrets: &Secrets::default(),
        log: &drop,
    })
}
