//! Taking a machine from one state to the next.

use serde::Deserialize;
use tfwasm_sdk::http::{Response, UrlPath};
use tfwasm_sdk::prelude::*;

use super::health::{self, Health};
use super::lease::Lease;
use crate::api::{MACHINES, json_of};

const WAIT_SECONDS: u32 = 25;
const RESTING: [&str; 5] = ["started", "stopped", "suspended", "failed", "destroyed"];
/// Long polls that outlast the five minutes that Fly gives a process to shut down.
const STOP_WAITS: u32 = 13;
/// Looks, about half a minute in all, at something that may never change.
const PATIENCE: u32 = 10;

/// On a host that is down, a machine has little more than its name.
#[derive(Deserialize)]
pub struct Live {
    pub id: String,
    pub name: String,
    pub state: String,
    pub region: String,
    #[serde(default)]
    instance_id: String,
    pub private_ip: Option<String>,
    host_status: Option<String>,
    /// Untyped, so that an update can send back what this plugin does not know.
    #[serde(default)]
    pub config: Value,
    #[serde(default)]
    pub checks: Value,
    /// Newest first.
    #[serde(default)]
    pub events: Value,
}

impl Live {
    pub fn is_destroyed(&self) -> bool {
        self.state == "destroyed"
    }

    pub fn has_config(&self) -> bool {
        !self.config["image"].is_empty()
    }

    pub fn is_reachable(&self) -> bool {
        self.has_config() && self.host_status.as_deref().is_none_or(|status| ["ok", ""].contains(&status))
    }
}

/// An update under way.
pub struct Relaunch<'a> {
    lease: &'a Lease,
    /// A read may still show this version.
    replaced: &'a str,
}

pub struct Handle<'a> {
    app: &'a str,
    id: &'a str,
}

impl<'a> Handle<'a> {
    pub fn new(app: &'a str, id: &'a str) -> Self {
        Handle { app, id }
    }

    fn path(&self) -> UrlPath {
        path!("/v1/apps/{}/machines/{}", self.app, self.id)
    }

    /// A destroyed machine still answers, but is "gone" here.
    pub fn live(&self) -> Result<Live> {
        let live: Live = MACHINES.get(self.path()).fetch()?;
        if live.is_destroyed() { Err(Error::gone("the machine has been destroyed")) } else { Ok(live) }
    }

    pub fn restart(&self) -> Result<()> {
        Lease::hold(&self.path(), |lease| lease.sign(MACHINES.post(self.path().join("/restart"))).ok().map(drop))
    }

    /// One long poll. False if it ran out.
    fn reaches(&self, instance: &Live, states: &[&str]) -> Result<bool> {
        let wait = MACHINES.get(self.path().join("/wait")).query("version", &instance.instance_id);
        let wait = states.iter().fold(wait.query("timeout", WAIT_SECONDS), |wait, state| wait.query("state", state));
        match wait.ok() {
            Err(error) if error.status == Some(408) => Ok(false),
            // Another version has taken this one's place, so there is nothing left to wait for.
            Err(error) if error.status == Some(409) => Ok(true),
            answer => answer.map(|_| true),
        }
    }

    /// Waits until the machine runs and its checks pass, or it has rightly stopped.
    pub fn await_start(&self, launched: &Live, relaunch: Option<Relaunch>) -> Result<()> {
        let mut last: Option<Live> = None;
        let mut looks_unstarted = 0;
        let outcome = poll("the machine to start and pass its checks", || {
            if let (Some(relaunch), Some(_)) = (&relaunch, &last) {
                relaunch.lease.renew()?;
            }
            if last.as_ref().is_none_or(|live| !RESTING.contains(&live.state.as_str())) {
                self.reaches(launched, &RESTING)?;
            }
            let live = last.insert(MACHINES.get(self.path()).fetch()?);
            let is_old = |relaunch: &Relaunch| live.instance_id == relaunch.replaced;
            if live.instance_id != launched.instance_id && relaunch.as_ref().is_some_and(is_old) {
                return Ok(None);
            }
            match health::judge(live) {
                Health::Ready => Ok(Some(())),
                Health::Pending => Ok(None),
                Health::NotStarted => {
                    looks_unstarted += 1;
                    Ok((looks_unstarted > PATIENCE).then_some(()))
                }
                Health::Failed(outcome) => bail!("the machine {outcome}."),
            }
        });
        outcome.map_err(|mut error| {
            let report = last.as_ref().map(health::report).unwrap_or_default();
            let logs = format!("See `fly logs --app {} --machine {}`.", self.app, self.id);
            error.message = format!("{}\n\n{report}\n{logs}", error.message);
            error
        })
    }

    /// `request_for` gives the update for the machine as it is now, or None if it needs none.
    pub fn update(&self, request_for: impl Fn(&Live) -> Result<Option<Json>>) -> Result<()> {
        let live = self.live()?;
        if !live.is_reachable() {
            bail!("Fly cannot reach the machine's host; try again later, or plan with -replace for a new machine");
        }
        if request_for(&live)?.is_none() {
            return Ok(());
        }
        Lease::hold(&self.path(), |lease| {
            poll("another update of the machine to end", || self.try_update(lease, &request_for))
        })
    }

    /// None if someone else's update came first.
    fn try_update(&self, lease: &Lease, request_for: impl Fn(&Live) -> Result<Option<Json>>) -> Result<Option<()>> {
        let live = self.live()?;
        if !live.has_config() {
            return Ok(None);
        }
        let Some(mut body) = request_for(&live)? else { return Ok(Some(())) };
        let stays_idle = health::is_idle(&live);
        body["skip_launch"] = stays_idle.into();
        // The lease may run out while the host waits to repeat a request.
        body["current_version"] = live.instance_id.as_str().into();
        let response = lease.sign(MACHINES.post(self.path())).json(&body).send()?;
        if !response.is_success() {
            // No source says how Fly refuses a stale version, so the version itself is compared.
            if !response.text().contains("concurrent update") && self.live()?.instance_id == live.instance_id {
                return Err(refusal(&response));
            }
            return lease.renew().map(|()| None);
        }
        let launched: Live = response.json()?;
        if stays_idle {
            poll("the update to end", || {
                Ok((!["replacing", "updating"].contains(&self.live()?.state.as_str())).then_some(()))
            })?;
        } else {
            self.await_start(&launched, Some(Relaunch { lease, replaced: &live.instance_id }))?;
        }
        Ok(Some(()))
    }

    pub fn destroy(&self) -> Result<()> {
        let live = self.live()?;
        if live.state == "started" && live.is_reachable() {
            self.stop(&live)?;
        }
        MACHINES.delete(self.path()).query("force", true).ok()?;
        let mut looks = 0;
        poll("the machine to be destroyed", || {
            let Some(live) = http::unless_gone(self.live())? else { return Ok(Some(())) };
            looks += 1;
            let is_deferred = looks > PATIENCE && !live.is_reachable();
            if is_deferred {
                host::warn("", "Fly has accepted the delete, but cannot finish it until the machine's host is back.");
                host::leave_in_place();
            }
            Ok(is_deferred.then_some(()))
        })
    }

    /// Gives the process its signal and its time, which a forced delete would not.
    fn stop(&self, live: &Live) -> Result<()> {
        let stop_config = json_of(&Value::Map(live.config["stop_config"].entries().clone()));
        match MACHINES.post(self.path().join("/stop")).json(&stop_config).ok() {
            // It has left that state by itself.
            Err(error) if error.status == Some(412) => return Ok(()),
            answer => answer?,
        };
        for _ in 0..STOP_WAITS {
            if self.reaches(live, &["stopped", "failed", "destroyed"])? {
                break;
            }
        }
        Ok(())
    }
}

/// The host quotes only the last reply, which will be that to the lease's release.
fn refusal(response: &Response) -> Error {
    let request = response.header("fly-request-id").unwrap_or("unknown");
    Error::new(format!("Fly refused the update with {} (request {request}): {}", response.status, response.text()))
}
