//! The Compute Engine API, version 1, where every write starts an operation.

use google_core::json::{self, Members, without_nulls};
use google_core::labels::Labels;
use google_core::links;
use serde::Deserialize;
use tfwasm_sdk::ErrorKind;
use tfwasm_sdk::http::{Request, UrlPath};
use tfwasm_sdk::prelude::*;

pub const COMPUTE: Service = Service::new("compute").error_message("/error/message");
/// How often a write is tried again because another writer changed the fingerprint.
const RACES: u32 = 4;
/// How often an operation is started again because another instance still has the disk or address.
const HANDOVERS: u32 = 20;

/// The project, and the zone or region, that a call is about.
#[derive(Clone)]
pub struct Place {
    pub project: String,
    /// `zones` or `regions`.
    scope: String,
    pub name: String,
}

/// An instance, disk or address, whether or not it exists.
pub struct Object {
    pub place: Place,
    collection: String,
    pub name: String,
}

#[derive(Deserialize)]
struct Operation {
    name: String,
    status: String,
    #[serde(default)]
    error: Json,
}

impl Api for Place {
    fn connect(subject: &Value) -> Result<Place> {
        let (scope, name) =
            if subject["zone"].is_null() { ("regions", &subject["region"]) } else { ("zones", &subject["zone"]) };
        let (project, name) = (subject["project"].as_str().unwrap_or_default(), name.as_str().unwrap_or_default());
        Ok(Place { project: project.into(), scope: scope.into(), name: links::name(name).into() })
    }
}

impl Place {
    pub fn object(&self, collection: &str, name: &str) -> Object {
        Object { place: self.clone(), collection: collection.into(), name: name.into() }
    }

    /// The path of what a configuration refers to, where a bare name lies in this place.
    pub fn refer(&self, collection: &str, reference: &str) -> String {
        links::path(reference, &self.project, &format!("{}/{}/{collection}", self.scope, self.name))
    }

    /// The same for something that is not in any one place.
    pub fn refer_globally(&self, collection: &str, reference: &str) -> String {
        links::path(reference, &self.project, &format!("global/{collection}"))
    }

    /// The path of a subnetwork, where a bare name lies in this region of `project`.
    pub fn subnetwork(&self, project: Option<&str>, reference: &str) -> String {
        let region =
            self.name.rsplit_once('-').filter(|_| self.scope == "zones").map_or(&*self.name, |(region, _)| region);
        links::path(reference, project.unwrap_or(&self.project), &format!("regions/{region}/subnetworks"))
    }

    fn path(&self) -> UrlPath {
        path!("/projects/{}/{}/{}", self.project, self.scope, self.name)
    }
}

/// For a 404 that is about something else than the resource, which must then stay in the state.
fn not_gone(error: Error) -> Error {
    if error.is_gone() { Error::new(error.message) } else { error }
}

/// A refusal carries the API's words, since other calls may follow it, as when an instance is started again.
fn submit(request: Request) -> Result<Operation> {
    request.query("requestId", host::uuid()).fetch()
}

/// Another instance may be giving the disk or address up in the same apply. The manifest retries the same refusal
/// when it comes at once, and not from the operation.
fn until_handed_over(operate: impl Fn() -> Result<()>) -> Result<()> {
    let is_in_use =
        |error: &Error| error.code.as_ref().is_some_and(|code| code.ends_with("IN_USE_BY_ANOTHER_RESOURCE"));
    for attempt in 0..HANDOVERS {
        match operate() {
            Err(error) if is_in_use(&error) => {
                host::back_off(attempt, "another instance to give up a disk or address")?
            }
            outcome => return outcome,
        }
    }
    operate()
}

impl Object {
    pub fn at(link: &str) -> Result<Object> {
        let segments: Vec<&str> = link.split('/').skip_while(|segment| *segment != "projects").collect();
        let [_, project, scope, place, collection, name] = segments[..] else {
            bail!("The API gave {link:?} where the link of a disk or an instance belongs.");
        };
        Ok(Place { project: project.into(), scope: scope.into(), name: place.into() }.object(collection, name))
    }

    pub fn id(&self) -> String {
        self.place.refer(&self.collection, &self.name)
    }

    fn path(&self) -> UrlPath {
        self.place.path().join(path!("/{}/{}", self.collection, self.name))
    }

    pub fn find(&self) -> Result<Option<Json>> {
        json::find(COMPUTE.get(self.path()))
    }

    pub fn get(&self) -> Result<Json> {
        self.find()?.ok_or_else(|| Error::new(format!("{} does not exist.", self.id())))
    }

    /// Waits until reads show an object that was just made, for the steps that follow its insert.
    pub fn await_visible(&self) -> Result<()> {
        poll("the new object to become visible", || self.find()).map(drop)
    }

    /// A request to the object itself.
    pub fn request(&self, method: &str) -> Request {
        COMPUTE.request(method, self.path())
    }

    /// A request to one of its methods, such as `setTags`.
    pub fn call(&self, method: &str, verb: &str) -> Request {
        COMPUTE.request(method, self.path().join(path!("/{}", verb)))
    }

    pub fn post(&self, verb: &str, body: Json) -> Request {
        self.call("POST", verb).json(&without_nulls(body))
    }

    /// Makes the object, and tells the host of it as soon as the API has accepted it.
    pub fn insert(&self, body: Json) -> Result<()> {
        let request = COMPUTE.post(self.place.path().join(path!("/{}", self.collection))).json(&without_nulls(body));
        let outcome = until_handed_over(|| {
            let operation = submit(request.clone()).map_err(not_gone)?;
            host::checkpoint(&Value::from_iter([("id".to_owned(), self.id().into())]));
            self.finish(operation)
        });
        outcome.map_err(|mut error| {
            // Only an operation that has ended has a code, and then it made nothing.
            if error.code.is_some() {
                error.kind = ErrorKind::Gone;
            }
            error
        })
    }

    /// Sends a write and waits for its operation.
    pub fn run(&self, request: Request) -> Result<()> {
        until_handed_over(|| self.finish(submit(request.clone())?)).map_err(not_gone)
    }

    /// Runs a write that is made from a fresh read, as one with a fingerprint must be. None means that none is needed.
    pub fn revise(&self, write: impl Fn(&Json) -> Option<Request>) -> Result<()> {
        let mut attempt = 0;
        loop {
            match write(&self.get()?).map_or(Ok(()), |request| self.run(request)) {
                Err(error) if attempt < RACES && (error.status == Some(412) || error.has_code("CONDITION_NOT_MET")) => {
                    host::back_off(attempt, "other writers to finish")?;
                    attempt += 1;
                }
                outcome => return outcome,
            }
        }
    }

    pub fn set_labels(&self, wanted: impl Fn(&Json) -> Labels) -> Result<()> {
        self.revise(|live| {
            let labels = Some(wanted(live)).filter(|labels| *labels != live.map("labels"))?;
            Some(self.post("setLabels", json!({ "labels": labels, "labelFingerprint": live["labelFingerprint"] })))
        })
    }

    pub fn delete(&self) -> Result<()> {
        self.finish(submit(self.request("DELETE"))?)
    }

    fn finish(&self, mut operation: Operation) -> Result<()> {
        if operation.status != "DONE" {
            let ask = COMPUTE.get(self.place.path().join(path!("/operations/{}", operation.name)));
            operation = poll(&format!("the operation {} on {}", operation.name, self.id()), || {
                Ok(Some(ask.clone().fetch::<Operation>().map_err(not_gone)?).filter(|seen| seen.status == "DONE"))
            })?;
        }
        if operation.error.is_null() {
            return Ok(());
        }
        let errors = operation.error.items("errors");
        let causes: Vec<_> =
            errors.iter().map(|error| format!("{} ({})", error.text("message"), error.text("code"))).collect();
        let code = errors.first().map(|error| error.text("code")).unwrap_or_default();
        let mut error = Error::new(format!("The operation on {} failed: {}", self.id(), causes.join("; ")));
        if code == "RESOURCE_NOT_FOUND" {
            error.kind = ErrorKind::Gone;
        }
        Err(error.with_code(code))
    }
}
