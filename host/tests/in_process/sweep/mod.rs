//! For one create, update and delete of every bundled type, fails each HTTP exchange in turn, in each way.
//! The scenarios supply the configurations, so a new type is swept as soon as it has one.

mod applier;
mod fake;
mod rerun;

use std::collections::BTreeSet;
use std::path::Path;

use tfwasm_cli::scenario::Scenario;
use tfwasm_core::kind::TypeKind;
use tfwasm_core::operation::Kind;
use tfwasm_lifecycle::journal::Journal;
use tfwasm_lifecycle::{Options, Provider};
use tfwasm_model::Value;
use tfwasm_model::schema::Attribute;
use tfwasm_package::{Bundle, Route, Source};
use tfwasm_runner::cassette::Cassette;
use tfwasm_runner::{Mode, Runner};

use fake::Fake;
use rerun::{Rerun, Turn};

static BUNDLE: Bundle = Bundle::new(include_bytes!(env!("TFWASM_BUNDLE_FILE")));

/// `tests/clouds/kit.py` says what each means.
const FAILURES: [&str; 4] = ["refused", "lost", "garbled", "outage"];

#[derive(Default)]
struct Sweep {
    swept: BTreeSet<(String, Kind)>,
    trials: usize,
    /// Trials that left an object outside the state, and said so.
    told: Vec<String>,
    faults: Vec<String>,
}

impl Sweep {
    /// Gives the state after the write, which it first does with no failure.
    async fn write(&mut self, fake: &Fake, Turn { applier, prior }: Turn<'_>) -> Result<Value, String> {
        let (start, before) = (fake.snapshot().await, fake.objects().await);
        let state = match applier.converge(prior.clone(), false).await {
            Ok(state) => state,
            Err(error) => {
                fake.restore(start).await;
                return Err(error);
            }
        };
        let (end, after) = (fake.snapshot().await, fake.objects().await);
        fake.restore(start).await;
        let (name, prior) = (&applier.route.name, applier.refresh(prior).await?);
        let write = applier.plan(&prior, false).await?.filter(|(kind, _)| !self.swept.contains(&(name.clone(), *kind)));
        if let Some((kind, inputs)) = write {
            fake.fail("never", 0).await;
            applier.run(kind, inputs.clone()).await;
            let requests = fake.end_failure().await;
            // A change of `timeouts` alone, say, is no update worth the name.
            self.swept.extend((kind != Kind::Update || !requests.is_empty()).then(|| (name.clone(), kind)));
            for (position, request) in requests.iter().enumerate() {
                for how in FAILURES {
                    fake.restore(start).await;
                    fake.fail(how, position).await;
                    let outcome = applier.run(kind, inputs.clone()).await;
                    fake.end_failure().await;
                    self.trials += 1;
                    let error = outcome.error().map(ToString::to_string);
                    let trial = format!("{} {name}, request {position} ({request}) {how}", kind.verb());
                    let is_untracked =
                        kind == Kind::Create && outcome.state.is_null() && fake.objects().await != before;
                    // With a name to look up, only a lasting outage can hide the object.
                    let cannot_be_found = how == "outage" || !has_name(applier.route, &inputs.planned);
                    let is_told = cannot_be_found && error.as_ref().is_some_and(|error| error.contains("may exist"));
                    let is_renamed =
                        kind == Kind::Update && is_told && applier.refresh(outcome.state.clone()).await?.is_null();
                    if is_told && (is_untracked || is_renamed) {
                        self.told.push(trial);
                        continue;
                    }
                    let converged = applier.converge(outcome.state, kind == Kind::Create && error.is_some()).await;
                    let objects = fake.objects().await;
                    let fault = match converged {
                        _ if is_untracked => "an object is not in the state".into(),
                        Err(again) => format!("the next apply fails: {again}"),
                        Ok(_) if objects != after => format!("the next apply leaves {objects:?}, not {after:?}"),
                        Ok(_) => continue,
                    };
                    self.faults.push(format!("{trial}: {fault}\n  Its error was: {error:?}"));
                }
            }
        }
        fake.restore(end).await;
        Ok(state)
    }

    async fn command(&mut self, rerun: &mut Rerun<'_>, fake: &Fake, cassette: &Cassette) -> Result<(), String> {
        let mut pending = rerun::writes(cassette);
        'next: while !pending.is_empty() {
            let all = pending.clone();
            pending.sort_by_cached_key(|record| {
                (
                    all.iter().any(|other| other != record && rerun::waits_for(record, other)),
                    !record.result.state.is_null(),
                )
            });
            // What the API refuses now may work after another write.
            let mut refusals = Vec::new();
            for (position, record) in pending.iter().enumerate() {
                match self.write(fake, rerun.turn(cassette, record).await).await {
                    Ok(state) => {
                        rerun.done(pending.remove(position), state);
                        continue 'next;
                    }
                    Err(error) => refusals.push(format!("{} {}: {error}", record.kind.verb(), record.type_name)),
                }
            }
            return Err(refusals.join("\n"));
        }
        Ok(())
    }

    fn unswept(&self, provider: &Provider) -> Vec<String> {
        let routes = || provider.package.routes_of(TypeKind::Resource);
        let is_swept = |route: &Route, kind| {
            routes().any(|alias| alias.schema == route.schema && self.swept.contains(&(alias.name.clone(), kind)))
        };
        let needed = routes().flat_map(|route| [Kind::Create, Kind::Update, Kind::Delete].map(|kind| (route, kind)));
        let lacking = needed.filter(|(route, kind)| {
            (*kind != Kind::Update || route.schema.attributes.values().any(changes_in_place)) && !is_swept(route, *kind)
        });
        lacking.map(|(route, kind)| format!("no scenario can {} {}", kind.verb(), route.name)).collect()
    }
}

/// Whether the natural key is known before the API answers, as a subnet's is not when a pool gives its block.
fn has_name(Route { schema, .. }: &Route, planned: &Value) -> bool {
    let is_ours = |name: &String| planned[name].is_known() || schema.attributes[name].generate.is_some();
    !schema.natural_key.is_empty() && schema.natural_key.iter().all(is_ours)
}

fn changes_in_place(attribute: &Attribute) -> bool {
    attribute.is_argument() && !attribute.replace && !attribute.local && attribute.unsupported.is_none()
}

async fn sweep(name: &'static str) -> Vec<String> {
    let package = Source::find(name, BUNDLE).unwrap().load().await.unwrap();
    let runner = Runner::new(Provider::new(package, Options::default(), Journal::default()), Mode::Live);
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../tests/scenarios").join(name);
    let mut sweep = Sweep::default();
    for scenario in Scenario::find(&[folder]).unwrap() {
        let fake = Fake::start(scenario.cloud.as_ref().expect("a bundled scenario names its `cloud`")).await;
        let mut rerun = Rerun::new(&runner, &fake);
        for (step, cassette) in scenario.cassettes(name).unwrap() {
            if let Err(error) = sweep.command(&mut rerun, &fake, &cassette).await {
                sweep
                    .faults
                    .push(format!("{} cannot do {step} even with no failure:\n{error}", scenario.folder.display()));
                break;
            }
        }
    }
    println!(
        "{name}: {} operations, {} trials; {} left an object and said so",
        sweep.swept.len(),
        sweep.trials,
        sweep.told.len()
    );
    sweep.told.iter().for_each(|trial| println!("  {trial}"));
    [sweep.unswept(&runner.provider), sweep.faults].concat()
}

#[test]
fn no_failed_exchange_loses_or_doubles_an_object() {
    assert_eq!(std::env::var("TFWASM_WAIT_SCALE").as_deref(), Ok("0"), "run this through ./x test");
    let chosen = std::env::var("SWEEP_PROVIDERS").unwrap_or_else(|_| BUNDLE.providers().join(","));
    let run = |name| std::thread::spawn(move || tokio::runtime::Runtime::new().unwrap().block_on(sweep(name)));
    let running: Vec<_> = chosen.leak().split(',').map(run).collect();
    let faults: Vec<String> = running.into_iter().flat_map(|thread| thread.join().unwrap()).collect();
    assert!(faults.is_empty(), "{} faults:\n\n{}", faults.len(), faults.join("\n\n"));
}
