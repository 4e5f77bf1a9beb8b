use tfwasm_sdk::Action;
use tfwasm_sdk::prelude::*;

use super::lifecycle::Handle;
use crate::api::Fly;

/// Restarts a machine, and waits until it runs and its checks pass.
#[derive(Schema)]
#[tf(action = "fly_machine_restart")]
pub struct Restart {
    /// The name of the app.
    #[tf(min_length = 1)]
    app: String,
    /// The machine's id.
    #[tf(min_length = 1)]
    id: String,
}

impl Action for Restart {
    type Api = Fly;

    fn invoke(&self, _: &Fly) -> Result<()> {
        let machine = Handle::new(&self.app, &self.id);
        host::progress(&format!("Restarting {}", self.id));
        machine.restart()?;
        host::progress("Waiting for it to start and pass its checks");
        machine.await_start(&machine.live()?, None)
    }
}
