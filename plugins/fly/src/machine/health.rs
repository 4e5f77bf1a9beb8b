//! Whether a machine that was launched has come up, and what to tell the user if not.

use tfwasm_sdk::prelude::*;

use super::lifecycle::Live;

const SHOWN_CHECKS: usize = 5;
const SHOWN_EVENTS: usize = 5;
const OUTPUT_LENGTH: usize = 400;

pub enum Health {
    Ready,
    Pending,
    /// Stopped, and not seen to have run. That is how the old run ends, but Fly may also leave the machine so.
    NotStarted,
    Failed(&'static str),
}

pub fn judge(live: &Live) -> Health {
    let is_new = |event: &&Value| !matches!(event["type"].as_str(), Some("launch" | "update"));
    let since_launch: Vec<&Value> = live.events.items().iter().take_while(is_new).collect();
    let started_at = since_launch.iter().rposition(|event| event["type"].as_str() == Some("start"));
    let exit = Exit::latest(since_launch[..started_at.unwrap_or(0)].iter().copied());
    let is_crash_loop = exit.as_ref().is_some_and(|exit| exit.is_crash() && exit.restarts > 1);
    match (live.state.as_str(), exit) {
        ("failed", _) => Health::Failed("failed to start"),
        ("destroyed", _) => Health::Failed("was destroyed as soon as it was launched"),
        _ if is_crash_loop => Health::Failed("keeps crashing"),
        ("started", _) if checks_pass(live) => Health::Ready,
        ("suspended", _) => Health::Ready,
        ("stopped", _) if started_at.is_none() => Health::NotStarted,
        ("stopped", Some(exit)) if exit.is_restarting => Health::Pending,
        ("stopped", Some(exit)) if exit.is_crash() => Health::Failed("crashed"),
        ("stopped", Some(exit))
            if !exit.was_requested && check_count(live) > 0 && live.config["schedule"].is_empty() =>
        {
            Health::Failed("exited before its checks passed")
        }
        // Its command has finished, or the proxy found it idle.
        ("stopped", _) => Health::Ready,
        _ => Health::Pending,
    }
}

/// Whether it is out of service on purpose, so that an update should not start it.
pub fn is_idle(live: &Live) -> bool {
    let is_scheduled = !live.config["schedule"].is_empty();
    match live.state.as_str() {
        "created" | "stopping" | "suspended" | "suspending" => true,
        // One that ended by itself may be what the update is to fix.
        "stopped" => is_scheduled || Exit::latest(live.events.items().iter()).is_none_or(|exit| exit.was_requested),
        _ => false,
    }
}

/// The checks that do not pass, and the last events.
pub fn report(live: &Live) -> String {
    let mut lines: Vec<String> =
        results(live).filter(|check| !is_passing(check)).take(SHOWN_CHECKS).map(check_line).collect();
    if results(live).count() < check_count(live) {
        lines.push("Not all of its checks have reported.".into());
    }
    let events: Vec<String> = live.events.items().iter().take(SHOWN_EVENTS).map(event_text).collect();
    lines.push(format!("It is {}. Its last events, newest first: {}.", live.state, events.join("; ")));
    lines.join("\n")
}

/// A new machine has no results at first, so they are counted against its config.
fn checks_pass(live: &Live) -> bool {
    let expected = check_count(live);
    expected == 0 || results(live).count() >= expected && results(live).all(is_passing)
}

fn check_count(live: &Live) -> usize {
    let of_services: usize =
        live.config["services"].items().iter().map(|service| service["checks"].items().len()).sum();
    live.config["checks"].entries().len() + of_services
}

/// Fly adds made-up checks for old clients.
fn results(live: &Live) -> impl Iterator<Item = &Value> {
    live.checks.items().iter().filter(|check| !text(&check["name"]).starts_with("bg_deployments_compat"))
}

fn is_passing(check: &Value) -> bool {
    text(&check["status"]) == "passing"
}

fn check_line(check: &Value) -> String {
    let output: String = text(&check["output"]).trim().chars().take(OUTPUT_LENGTH).collect();
    format!("The check {} is {}: {output}", text(&check["name"]), text(&check["status"]))
}

fn event_text(event: &Value) -> String {
    let outcome = match Exit::of(event) {
        Some(exit) if exit.is_out_of_memory => ", out of memory".into(),
        Some(exit) => format!(", exit code {}", exit.code),
        None => String::new(),
    };
    format!("{} ({}{outcome})", text(&event["type"]), text(&event["status"]))
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

struct Exit {
    code: i64,
    restarts: i64,
    was_requested: bool,
    is_restarting: bool,
    is_out_of_memory: bool,
}

impl Exit {
    fn latest<'a>(mut events: impl Iterator<Item = &'a Value>) -> Option<Exit> {
        events.find_map(Exit::of)
    }

    fn of(event: &Value) -> Option<Exit> {
        let request = &event["request"];
        let exit = [&request["MonitorEvent"]["exit_event"], &request["exit_event"]]
            .into_iter()
            .find(|exit| !exit.is_null())?;
        Some(Exit {
            code: i64::from_value(&exit["exit_code"]).unwrap_or_default(),
            restarts: i64::from_value(&request["restart_count"]).unwrap_or_default(),
            was_requested: !exit["requested_stop"].is_zero(),
            is_restarting: !exit["restarting"].is_zero(),
            is_out_of_memory: !exit["oom_killed"].is_zero(),
        })
    }

    fn is_crash(&self) -> bool {
        !self.was_requested && (self.code != 0 || self.is_out_of_memory)
    }
}
