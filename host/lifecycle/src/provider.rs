//! Runs one operation, in whatever world it is given.

use std::sync::Arc;
use std::time::Duration;

use tfwasm_core::diagnostic::Diagnostic;
use tfwasm_core::operation::{Kind, Operation, Outcome};
use tfwasm_core::secrets::Secrets;
use tfwasm_core::text::parse_duration;
use tfwasm_manifest::world::World;
use tfwasm_model::Value;
use tfwasm_package::{Package, Route};
use tfwasm_system::timing::Deadline;
use tokio_util::sync::CancellationToken;

use crate::journal::Journal;
use crate::session::{Options, Session, Shared, Surroundings};
use crate::upgrade::{self, Stored};
use crate::{action, create, delete, ephemeral, function, hooks, list, read, update};

const CLOSE_TIME: Duration = Duration::from_secs(30);

pub struct Provider {
    pub package: Package,
    /// Cancelled when Terraform is interrupted.
    pub stop: CancellationToken,
    shared: Arc<Shared>,
}

impl Provider {
    pub fn new(package: Package, options: Options, journal: Journal) -> Provider {
        let manifest = package.manifest.clone();
        let shared = Shared { manifest, options, journal, locks: Default::default(), activity: Default::default() };
        Provider { package, stop: CancellationToken::new(), shared: Arc::new(shared) }
    }

    pub fn options(&self) -> &Options {
        &self.shared.options
    }

    pub fn journal(&self) -> &Journal {
        &self.shared.journal
    }

    pub fn route(&self, operation: &Operation) -> Option<&Arc<Route>> {
        self.package.route(operation.kind.type_kind(), &operation.type_name)
    }

    /// Those of the settings, and of the objects.
    pub fn secrets(&self, route: Option<&Arc<Route>>, settings: &Value, objects: &[&Value]) -> Arc<Secrets> {
        let secrets = Secrets::new(route.map_or("", |route| &route.name), &self.options().redact);
        secrets.learn_attributes(&self.package.manifest.provider, settings);
        self.package.manifest.secret_settings().for_each(|name| secrets.learn(&settings[name]));
        if let Some(route) = route {
            objects.iter().for_each(|object| secrets.learn_attributes(&route.schema.attributes, object));
        }
        Arc::new(secrets)
    }

    /// The secrets and the deadline of an operation that starts now.
    pub fn surroundings(&self, operation: &Operation) -> Surroundings {
        let (route, inputs, phase) = (self.route(operation), &operation.inputs, operation.kind.phase().name());
        let newest = inputs.objects().into_iter().rev().find(|object| !object.is_null());
        let configured = newest.and_then(|object| parse_duration(object["timeouts"][phase].as_str()?));
        let of_the_type = route.and_then(|route| parse_duration(route.schema.timeouts.get(phase)?));
        let default = of_the_type.unwrap_or(self.package.manifest.timing.default_timeout.0);
        Surroundings {
            // What was opened is closed even after Ctrl-C.
            deadline: Arc::new(if operation.kind == Kind::Close {
                Deadline::new(None, CLOSE_TIME, CancellationToken::new())
            } else {
                Deadline::new(configured, default, self.stop.clone())
            }),
            secrets: self.secrets(route, &inputs.settings, &inputs.objects()),
            progress: None,
        }
    }

    pub async fn run_in(&self, operation: &Operation, world: Arc<dyn World>) -> Outcome {
        self.perform(operation, world, self.surroundings(operation)).await
    }

    pub async fn perform(&self, operation: &Operation, world: Arc<dyn World>, surroundings: Surroundings) -> Outcome {
        if operation.kind == Kind::Fact {
            return fact(world.as_ref(), &operation.type_name).await;
        }
        let Some(route) = self.route(operation) else {
            return operation.refused("Unknown type", format!("This provider has no type {}.", operation.type_name));
        };
        let session = Session::online(&self.shared, route, operation, world, surroundings);
        let _changing =
            matches!(operation.kind, Kind::Update | Kind::Delete).then(|| self.shared.activity.begin(route));
        let inputs = &operation.inputs;
        let outcome = match operation.kind {
            Kind::Create => create::create(&session, inputs).await,
            Kind::Update => update::update(&session, inputs).await,
            Kind::Delete => delete::delete(&session, inputs).await,
            Kind::Read => read::refresh(&session, inputs).await,
            Kind::Import => read::import(&session, inputs).await,
            Kind::ReadData => read::read_data(&session, inputs).await,
            Kind::Plan => hooks::plan(&session, inputs).await,
            Kind::List => list::page(&session, inputs).await,
            Kind::Open => ephemeral::open(&session, inputs).await,
            Kind::Renew => ephemeral::renew(&session, inputs).await,
            Kind::Close => ephemeral::close(&session, inputs).await,
            Kind::Invoke => action::invoke(&session, inputs).await,
            Kind::Configure | Kind::Fact | Kind::Call | Kind::Upgrade => {
                operation.refused("Not a type's operation", "No plugin serves it.".into())
            }
        };
        session.finish(outcome)
    }

    pub async fn validate(&self, route: &Arc<Route>, config: &Value) -> Vec<Diagnostic> {
        let session = Session::offline(&self.shared, route, self.secrets(Some(route), &Value::Null, &[config]));
        let outcome = hooks::validate(&session, config).await;
        session.finish(outcome).diagnostics
    }

    pub async fn call(&self, route: &Arc<Route>, arguments: &Value) -> Outcome {
        let session = Session::offline(&self.shared, route, self.secrets(Some(route), &Value::Null, &[arguments]));
        let outcome = function::call(&session, arguments).await;
        session.finish(outcome)
    }

    pub async fn upgrade(&self, route: &Arc<Route>, stored: Stored<'_>) -> Outcome {
        let session = Session::offline(&self.shared, route, self.secrets(Some(route), &Value::Null, &[&stored.state]));
        let outcome = upgrade::upgrade(&session, stored).await;
        session.finish(outcome)
    }
}

/// A fact only completes an identity, so an object is not failed for want of it.
async fn fact(world: &dyn World, name: &str) -> Outcome {
    match world.fact(name).await {
        Ok(fact) => Outcome::of(fact.into()),
        Err(failure) => {
            let detail = format!("{}\n\nThe next refresh asks again.", failure.message);
            Outcome::default().with(Diagnostic::warning(format!("An identity lacks its `{name}`"), detail))
        }
    }
}
