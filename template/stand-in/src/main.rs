//! Runs a command beside a fake of the API, on loopback: `cargo run -p stand-in -- COMMAND...`.
//!
//! It stores JSON objects of any kind under `/v1/KIND`, and gives each an `id`, and a `url` if it has none. Make it
//! follow your API's documents, not your plugin, or record from the real API instead.

use std::collections::BTreeMap;
use std::error::Error;
use std::process::{Command, ExitCode};

use serde_json::{Map, Value, json};
use tiny_http::{Header, Request, Response, Server};

const TOKEN: &str = "stand-in-token";

#[derive(Default)]
struct Store {
    /// By kind and id.
    objects: BTreeMap<(String, String), Map<String, Value>>,
    made: u32,
}

impl Store {
    fn answer(&mut self, request: &mut Request) -> (u16, Value) {
        let expected = format!("Bearer {TOKEN}");
        if !request.headers().iter().any(|header| header.field.equiv("Authorization") && header.value == *expected) {
            return (401, json!({ "error": "wrong token" }));
        }
        let body: Option<Map<String, Value>> = serde_json::from_reader(request.as_reader()).ok();
        let (path, query) = request.url().split_once('?').unwrap_or((request.url(), ""));
        let segments: Vec<&str> = path.split('/').skip(1).collect();
        match (request.method().as_str(), &segments[..], body) {
            ("POST", ["v1", kind], Some(object)) => (201, self.create(kind, object)),
            ("GET", ["v1", kind], _) => (200, self.list(kind, query)),
            (method, ["v1", kind, id], body) => self.one(method, (kind.to_string(), id.to_string()), body),
            _ => (400, json!({ "error": "no such request" })),
        }
    }

    fn create(&mut self, kind: &str, mut object: Map<String, Value>) -> Value {
        self.made += 1;
        let id = format!("id-{}", self.made);
        object.insert("id".into(), json!(id));
        object.entry("url").or_insert(json!(format!("https://acme.example/{kind}/{id}")));
        self.objects.insert((kind.into(), id), object.clone());
        object.into()
    }

    /// Each query parameter filters by the member of that name.
    fn list(&self, kind: &str, query: &str) -> Value {
        let matches = |object: &&Map<String, Value>| {
            form_urlencoded::parse(query.as_bytes()).all(|(name, value)| object.get(&*name) == Some(&json!(value)))
        };
        let of_kind = self.objects.iter().filter(|((own, _), _)| own == kind).map(|(_, object)| object);
        of_kind.filter(matches).cloned().collect()
    }

    fn one(&mut self, method: &str, key: (String, String), body: Option<Map<String, Value>>) -> (u16, Value) {
        match (method, self.objects.get_mut(&key), body) {
            (_, None, _) => (404, json!({ "error": "not found" })),
            ("GET", Some(object), _) => (200, json!(object)),
            ("PATCH", Some(object), Some(changes)) => {
                object.extend(changes);
                (200, json!(object))
            }
            ("DELETE", ..) => (200, json!(self.objects.remove(&key))),
            _ => (400, json!({ "error": "no such request" })),
        }
    }
}

fn main() -> Result<ExitCode, Box<dyn Error + Send + Sync>> {
    let mut arguments = std::env::args_os().skip(1);
    let mut command = Command::new(arguments.next().ok_or("usage: cargo run -p stand-in -- COMMAND...")?);
    let server = Server::http("127.0.0.1:0")?;
    command.args(arguments).env("ACME_URL", format!("http://{}", server.server_addr()));
    // Each cassette says where it came from.
    command.env("ACME_TOKEN", TOKEN).env("TFWASM_ORIGIN", "fake");
    let is_json = Header::from_bytes("Content-Type", "application/json").map_err(|()| "a malformed header")?;
    std::thread::spawn(move || {
        let mut store = Store::default();
        for mut request in server.incoming_requests() {
            let (status, body) = store.answer(&mut request);
            let response = Response::from_string(body.to_string()).with_status_code(status);
            let _ = request.respond(response.with_header(is_json.clone()));
        }
    });
    Ok(ExitCode::from(command.status()?.code().and_then(|code| code.try_into().ok()).unwrap_or(1)))
}
