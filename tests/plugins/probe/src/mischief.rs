//! `probe_misfit` makes its object, checkpoints it, and then misbehaves as its name says.

use std::hint::black_box;

use tfwasm_model::Value;

use crate::api::{Result, error, fetch, request, text, to_wit};
use crate::tfwasm::plugin::host::{self, Severity};
use crate::tfwasm::plugin::http::{self, Request};
use crate::tfwasm::plugin::types::{Error, ErrorKind, Node};

const MIB: usize = 1 << 20;
/// Clears the screen, sets the window's title, returns the carriage and reverses the line.
const ESCAPES: &str = "before\u{1b}[2J\u{1b}]0;title\u{7}\r\u{9b}1A\u{202e}after";

pub fn in_create(key: &Value, planned: &Value) -> Result<Vec<Node>> {
    let name = text(&planned["name"]);
    exhaust(&name)?;
    Ok(match name.as_str() {
        "cyclic_value" => vec![Node::Items(vec![1]), Node::Items(vec![0])],
        "index_out_of_range" => vec![Node::Items(vec![u32::MAX])],
        "no_nodes" => Vec::new(),
        "doubling_value" => [Node::Null].into_iter().chain((0..60).map(|below| Node::Items(vec![below; 2]))).collect(),
        "deep_value" => [Node::Null].into_iter().chain((0..100_000).map(|below| Node::Items(vec![below]))).collect(),
        "many_nodes" => vec![Node::Null; 1_000_001],
        "huge_text" => vec![Node::Text("x".repeat(65 * MIB))],
        "huge_number" => vec![Node::Number("1e999999999".into()), Node::Entries(vec![("size".into(), 0)])],
        "long_message" => return Err(error(ErrorKind::Failed, "word ".repeat(MIB))),
        "escapes" => {
            host::log(ESCAPES);
            host::report(Severity::Warning, Some(ESCAPES), ESCAPES);
            return Err(Error { attribute: Some(ESCAPES.into()), ..error(ErrorKind::Failed, ESCAPES) });
        }
        "escapes_in_panic" => panic!("{ESCAPES}"),
        _ => to_wit(key),
    })
}

fn exhaust(name: &str) -> Result<()> {
    match name {
        "endless_loop" => loop {
            black_box(());
        },
        "deep_recursion" => _ = black_box(descend(0)),
        "runaway_memory" => loop {
            black_box(Vec::<u8>::with_capacity(16 * MIB)).leak();
        },
        "trap" => panic!("a trap after the checkpoint"),
        "endless_sleep" => loop {
            host::sleep(u32::MAX)?;
        },
        "many_host_calls" => loop {
            host::now();
        },
        "log_flood" => loop {
            host::log(&"x".repeat(1000));
        },
        "many_diagnostics" => (0..1000).for_each(|count| host::report(Severity::Warning, None, &count.to_string())),
        "many_requests" => drop(http::send_all(&vec![request("GET", "/echo"); 10_001])),
        "huge_request" => drop(fetch(&Request { body: vec![b'x'; 17 * MIB], ..request("POST", "/echo") })?),
        "huge_path" => drop(fetch(&request("GET", &format!("/{}", "x".repeat(MIB))))?),
        "huge_response" => drop(fetch(&request("GET", &format!("/bytes/{}", 17 * MIB)))?),
        "endless_download" => loop {
            http::send(&request("GET", &format!("/bytes/{}", 16 * MIB)))?;
        },
        _ => {}
    }
    Ok(())
}

fn descend(depth: u64) -> u64 {
    if black_box(depth) == u64::MAX { 0 } else { black_box(descend(depth + 1)) }
}

pub fn in_read(found: Result<Value>, prior: &Value) -> Result<Value> {
    let name = text(&prior["name"]);
    let mut found = match found {
        Err(_) if name == "any_error_is_gone" => return Err(error(ErrorKind::Gone, "it must have gone")),
        other => other?,
    };
    match name.as_str() {
        "wrong_type" => found.set("size", Value::List(vec![Value::Null])),
        "stray_attribute" => found.set("weight", 1),
        "stray_escapes" => found.set(ESCAPES, 1),
        "unknown_value" => found.set("size", Value::Unknown),
        "null_object" => found = Value::Null,
        _ => {}
    }
    Ok(found)
}
