//! Fastly's API: requests, pages, and services with their versions.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tfwasm_sdk::http::{Request, Response, UrlPath};
use tfwasm_sdk::prelude::*;

pub const API: Service = Service::new("api").error_message("/detail");

/// The most operations that one batch of dictionary items or ACL entries may hold.
const LARGEST_BATCH: usize = 1000;

pub struct Fastly;

impl Api for Fastly {
    fn connect(_: &Value) -> Result<Fastly> {
        Ok(Fastly)
    }
}

#[derive(Deserialize)]
pub struct Summary {
    pub id: String,
    pub name: String,
    /// A deleted service still answers.
    pub deleted_at: Option<String>,
}

#[derive(Deserialize)]
pub struct Details {
    #[serde(flatten)]
    pub summary: Summary,
    pub comment: Option<String>,
    #[serde(rename = "type")]
    pub kind: String,
    /// The latest, unless another was asked for.
    pub version: Version,
    pub active_version: Option<Version>,
    #[serde(default)]
    environments: Vec<Environment>,
}

#[derive(Clone, Deserialize)]
pub struct Version {
    pub number: u32,
    pub comment: Option<String>,
    #[serde(default)]
    pub locked: bool,
    pub settings: Value,
    /// Among much else, the lists of most kinds of block.
    #[serde(flatten)]
    pub rest: BTreeMap<String, Json>,
}

#[derive(Deserialize)]
struct Environment {
    name: String,
    active_version: Option<u32>,
}

#[derive(Deserialize)]
pub struct Numbered {
    pub number: u32,
}

impl Details {
    pub fn active(&self) -> Option<u32> {
        self.active_version.as_ref().map(|version| version.number)
    }

    pub fn staged(&self) -> Option<u32> {
        self.environments.iter().find(|environment| environment.name == "staging")?.active_version
    }
}

pub fn service_path(id: &str) -> UrlPath {
    path!("/service/{}", id)
}

pub fn version_path(id: &str, number: u32) -> UrlPath {
    path!("/service/{}/version/{}", id, number)
}

pub fn items_path(id: &str, dictionary_id: &str) -> UrlPath {
    path!("/service/{}/dictionary/{}/items", id, dictionary_id)
}

pub fn entries_path(id: &str, acl_id: &str) -> UrlPath {
    path!("/service/{}/acl/{}/entries", id, acl_id)
}

pub fn snippet_path(id: &str, snippet_id: &str) -> UrlPath {
    path!("/service/{}/snippet/{}", id, snippet_id)
}

/// A string, or `""` for what is unset.
pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

/// Fastly writes true as `true`, `1` or `"1"`.
pub fn is_on(value: &Value) -> bool {
    matches!(value.as_text().as_deref(), Some("1" | "true"))
}

/// A deleted service still answers, so a 404 is no reason to plan a second copy.
fn hidden(id: &str) -> Error {
    Error::new(format!(
        "Fastly shows no service {id} to this token. A deleted one would still show, so check that the token is of \
         the right account and may see the service. If the service no longer exists, run `terraform state rm` on it"
    ))
}

fn require_live(service: &Summary) -> Result<()> {
    if service.deleted_at.is_some() { Err(Error::gone("the service has been deleted")) } else { Ok(()) }
}

impl Fastly {
    /// None for a 404. The manifest says which of those are Fastly's own.
    pub fn find<T: DeserializeOwned>(&self, request: Request) -> Result<Option<T>> {
        self.found(request.send()?)
    }

    pub fn found<T: DeserializeOwned>(&self, response: Response) -> Result<Option<T>> {
        http::unless_gone(response.ok())?.map(|response| response.json()).transpose()
    }

    /// Never "gone": a missing version or block does not mean that the service is missing.
    pub fn fetch<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.accepted(request.send()?)?.json()
    }

    pub fn send(&self, request: Request) -> Result<()> {
        self.accepted(request.send()?).map(drop)
    }

    pub fn accepted(&self, response: Response) -> Result<Response> {
        http::unless_gone(response.ok())?.ok_or_else(|| Error::new("Fastly cannot find that part of the service"))
    }

    /// Every element of a list that comes in pages. None if it is that of a write-only dictionary.
    pub fn pages(&self, path: &UrlPath) -> Result<Option<Vec<Value>>> {
        match API.get(path).query("page", 1).query("per_page", 100).all(Paging::link()) {
            Err(error) if error.status == Some(400) && error.message.contains("write_only") => Ok(None),
            listed => listed.map(Some),
        }
    }

    pub fn send_batches(&self, path: &UrlPath, name: &str, operations: &[Json]) -> Result<()> {
        operations.chunks(LARGEST_BATCH).try_for_each(|batch| self.send(API.patch(path).json(&json!({ name: batch }))))
    }

    /// Starts work on a service. Fastly takes only one request at a time for each, so this locks it.
    pub fn open(&self, id: &str) -> Result<Details> {
        host::lock(id)?;
        self.details(id)
    }

    /// As `open`, for work on what a service of any type holds outside its versions.
    pub fn open_contents(&self, id: &str) -> Result<()> {
        host::lock(id)?;
        require_live(&self.find(API.get(service_path(id)))?.ok_or_else(|| hidden(id))?)
    }

    pub fn details(&self, id: &str) -> Result<Details> {
        let details: Details = self.find(API.get(service_path(id).join("/details")))?.ok_or_else(|| hidden(id))?;
        require_live(&details.summary)?;
        if details.kind != "vcl" {
            bail!("service {id} has the type {:?}; only VCL services can be managed here", details.kind);
        }
        Ok(details)
    }

    pub fn version(&self, details: &Details, number: u32) -> Result<Version> {
        if let Some(at_hand) = details.active_version.iter().chain([&details.version]).find(|v| v.number == number) {
            return Ok(at_hand.clone());
        }
        let request = API.get(service_path(&details.summary.id).join("/details")).query("version", number);
        match self.find::<Details>(request)? {
            Some(found) if found.version.number == number => Ok(found.version),
            _ => bail!("service {} has no version {number}", details.summary.id),
        }
    }

    /// Gives the new draft's number, once it can be written to.
    pub fn clone_version(&self, id: &str, number: u32) -> Result<u32> {
        let draft: Numbered = self.fetch(API.put(version_path(id, number).join("/clone")))?;
        let shown: Numbered = poll("the new version to show", || self.find(API.get(version_path(id, draft.number))))?;
        Ok(shown.number)
    }

    /// A version that fails is a 200 too.
    pub fn validate(&self, id: &str, number: u32) -> Result<()> {
        let verdict: Json = self.fetch(API.get(version_path(id, number).join("/validate")))?;
        if verdict["status"] != "ok" {
            let reason = verdict["msg"].as_str().map_or_else(|| verdict["errors"].to_string(), String::from);
            bail!("version {number} is not valid, and stays an unused draft: {reason}");
        }
        Ok(())
    }

    pub fn activate(&self, id: &str, number: u32) -> Result<()> {
        match self.fetch::<Json>(API.put(version_path(id, number).join("/activate"))) {
            Ok(activated) => {
                if let Some(warning) = activated["msg"].as_str().filter(|warning| !warning.is_empty()) {
                    host::warn("", &format!("Fastly activated version {number}, and says: {warning}"));
                }
                Ok(())
            }
            // Only the answer was lost. An error would taint a service that is already serving.
            Err(_) if self.details(id).is_ok_and(|details| details.active() == Some(number)) => Ok(()),
            Err(error) => Err(error),
        }
    }
}
