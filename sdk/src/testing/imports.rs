//! The WIT's imports, answered from this thread's script.

use super::STAGE;
use crate::internal::bindings::tfwasm::plugin as wit;

pub mod http {
    use super::STAGE;
    pub use super::wit::http::{Error, Request, Response};
    use crate::testing::Sent;

    pub fn send(request: &Request) -> Result<Response, Error> {
        let bare = format!("{} {}", request.method, request.path);
        let query = form_urlencoded::Serializer::new(String::new()).extend_pairs(&request.query).finish();
        let line = if query.is_empty() { bare.clone() } else { format!("{bare}?{query}") };
        let (reply, left) = STAGE.with_borrow_mut(|stage| {
            stage.sent.push(Sent { line: line.clone(), headers: request.headers.clone(), body: request.body.clone() });
            let position = stage.replies.iter().position(|reply| reply.to == line || reply.to == bare);
            let reply = position.and_then(|position| stage.replies.remove(position));
            (reply, Vec::from_iter(stage.replies.iter().map(|reply| reply.to.clone())))
        });
        let reply = reply.unwrap_or_else(|| panic!("the script has no reply to {line}; it has them to {left:?}"));
        reply.answer.map_err(crate::Error::into_wit)
    }

    pub fn send_all(requests: &[Request]) -> Vec<Result<Response, Error>> {
        requests.iter().map(send).collect()
    }
}

pub mod host {
    use super::STAGE;
    pub use super::wit::host::{Error, Severity};
    use super::wit::types::{Node, Value};
    use crate::dispatch::{from_wit, to_wit};

    pub fn settings() -> Value {
        STAGE.with_borrow(|stage| to_wit(&stage.settings))
    }

    pub fn fact(name: &str) -> Result<Option<String>, Error> {
        Ok(STAGE.with_borrow(|stage| stage.facts.get(name).cloned()))
    }

    pub fn checkpoint(attributes: &[Node]) {
        STAGE.with_borrow_mut(|stage| stage.checkpoints.push(crate::to_json(&from_wit(attributes.to_vec()))));
    }

    pub fn back_off(_attempt: u32, _awaited: &str) -> Result<(), Error> {
        Ok(())
    }

    pub fn sleep(_milliseconds: u32) -> Result<(), Error> {
        Ok(())
    }

    pub fn lock(_key: &str) -> Result<(), Error> {
        Ok(())
    }

    pub fn now() -> u64 {
        1_800_000_000_000
    }

    pub fn random() -> u64 {
        0x1234_5678_9abc_def0
    }

    pub fn log(message: &str) {
        eprintln!("{message}");
    }

    pub fn report(_severity: Severity, path: Option<&str>, message: &str) {
        STAGE.with_borrow_mut(|stage| stage.reports.push(format!("{}: {message}", path.unwrap_or_default())));
    }
}

pub mod deletion {
    pub fn is_replacement() -> bool {
        false
    }

    pub fn leave_in_place() {}
}

pub mod planning {
    pub fn is_configured(_path: &str) -> bool {
        false
    }
}

pub mod plan_notes {
    pub fn set(_key: &str, _text: Option<&str>) {}

    pub fn get(_key: &str) -> Option<String> {
        None
    }
}

pub mod progress {
    pub fn report(message: &str) {
        super::host::log(message);
    }
}
