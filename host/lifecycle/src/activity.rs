//! The updates and deletes in progress, any of which may free a name that a create wants.

use std::collections::HashMap;

use parking_lot::Mutex;
use tfwasm_package::Route;
use tokio::sync::Notify;

#[derive(Default)]
pub struct Activity {
    /// How many are running, for each family of types that has had any.
    running: Mutex<HashMap<String, usize>>,
    ended: Notify,
}

#[derive(PartialEq)]
pub enum Changes {
    None,
    Running,
    Ended,
}

pub struct Changing<'a> {
    activity: &'a Activity,
    family: String,
}

impl Activity {
    pub fn begin(&self, route: &Route) -> Changing<'_> {
        let family = route.family();
        *self.running.lock().entry(family.clone()).or_default() += 1;
        Changing { activity: self, family }
    }

    pub fn of(&self, route: &Route) -> Changes {
        match self.running.lock().get(&route.family()) {
            None => Changes::None,
            Some(0) => Changes::Ended,
            Some(_) => Changes::Running,
        }
    }

    pub async fn next_end(&self) {
        self.ended.notified().await;
    }
}

impl Drop for Changing<'_> {
    fn drop(&mut self) {
        self.activity.running.lock().entry(self.family.clone()).and_modify(|count| *count -= 1);
        self.activity.ended.notify_waiters();
    }
}
