//! Taking a machine from one state to the next.

use serde::Deserialize;
use tfwasm_sdk::http::UrlPath;
use tfwasm_sdk::prelude::*;

use crate::api::{Fly, MACHINES};

const WAIT_SECONDS: u32 = 50;

#[derive(Deserialize)]
pub struct Live {
    pub id: String,
    pub name: String,
    pub state: String,
    pub region: String,
    pub instance_id: String,
    #[serde(default)]
    pub private_ip: String,
    /// Untyped, so that an update can send back what this plugin does not know.
    #[serde(default)]
    pub config: Json,
}

impl Live {
    pub fn is_destroyed(&self) -> bool {
        self.state == "destroyed"
    }
}

pub struct Handle<'a> {
    fly: &'a Fly,
    app: &'a str,
    id: &'a str,
}

impl<'a> Handle<'a> {
    pub fn new(fly: &'a Fly, app: &'a str, id: &'a str) -> Self {
        Handle { fly, app, id }
    }

    fn path(&self) -> UrlPath {
        path!("/v1/apps/{}/machines/{}", self.app, self.id)
    }

    /// A destroyed machine still answers, but is "gone" here.
    pub fn live(&self) -> Result<Live> {
        let live: Live = self.fly.fetch(MACHINES.get(self.path()))?;
        if live.is_destroyed() { Err(Error::gone("the machine has been destroyed")) } else { Ok(live) }
    }

    /// One long poll. False if it ran out.
    fn reaches(&self, instance: &Live, states: &[&str]) -> Result<bool> {
        let wait = MACHINES.get(self.path().join("/wait")).query("version", &instance.instance_id);
        let wait = states.iter().fold(wait.query("timeout", WAIT_SECONDS), |wait, state| wait.query("state", state));
        match self.fly.send(wait) {
            Err(error) if error.status == Some(408) => Ok(false),
            answer => answer.map(|_| true),
        }
    }

    /// A machine may rightly end up stopped: its command has finished, or it was idle before an update.
    pub fn await_launch(&self, instance: &Live) -> Result<()> {
        let resting = ["started", "stopped", "suspended", "failed", "destroyed"];
        poll("the machine to start", || Ok(self.reaches(instance, &resting)?.then_some(())))?;
        let outcome = match http::unless_gone(self.live())? {
            Some(live) if live.state != "failed" => return Ok(()),
            Some(_) => "failed to start",
            None => "was destroyed as soon as it was launched",
        };
        bail!("the machine {outcome}; see `fly logs --app {} --machine {}`", self.app, self.id)
    }

    /// `current_version` makes Fly refuse a config that was built on a stale read, so no lease is needed.
    pub fn relaunch(&self, request_for: impl Fn(&Live) -> Result<Json>) -> Result<()> {
        let launched: Live = poll("another update of the machine to end", || {
            let live = self.live()?;
            let mut body = request_for(&live)?;
            body["current_version"] = live.instance_id.into();
            let response = MACHINES.post(self.path()).json(&body).send()?;
            let has_lost_race = response.status == 409 && response.text().contains("concurrent update");
            if has_lost_race { Ok(None) } else { response.ok()?.json().map(Some) }
        })?;
        self.await_launch(&launched)
    }

    /// A running machine first gets the chance to shut down cleanly.
    pub fn destroy(&self) -> Result<()> {
        let live = self.live()?;
        if live.state == "started" {
            match self.fly.send(MACHINES.post(self.path().join("/stop"))) {
                // It has left that state by itself.
                Err(error) if error.status == Some(412) => {}
                stopping => drop(stopping.and_then(|_| self.reaches(&live, &["stopped", "failed", "destroyed"]))?),
            }
        }
        self.fly.send(MACHINES.delete(self.path()).query("force", true))?;
        poll("the machine to be destroyed", || Ok(http::unless_gone(self.live())?.is_none().then_some(())))
    }
}
