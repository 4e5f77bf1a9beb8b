//! Services and their versions, as Fastly's API has them.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tfwasm_sdk::http::{Request, UrlPath};
use tfwasm_sdk::prelude::*;

pub const API: Service = Service::new("api");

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

impl Fastly {
    /// None if Fastly, and not some proxy, says that the record does not exist.
    pub fn find<T: DeserializeOwned>(&self, request: Request) -> Result<Option<T>> {
        let response = request.send()?;
        match response.status {
            404 if response.json::<Json>().is_ok_and(|body| body["msg"] == "Record not found") => Ok(None),
            404 => bail!("the 404 is not one of Fastly's; check base_url and any proxy"),
            _ => response.ok()?.json().map(Some),
        }
    }

    /// Never "gone": a missing version or block does not mean that the service is missing.
    pub fn fetch<T: DeserializeOwned>(&self, request: Request) -> Result<T> {
        self.find(request)?.ok_or_else(|| Error::new("Fastly cannot find that part of the service"))
    }

    pub fn send(&self, request: Request) -> Result<()> {
        self.fetch::<Json>(request).map(drop)
    }

    /// Starts work on a service. Fastly takes only one request at a time for each, so this locks it.
    pub fn open(&self, id: &str) -> Result<Details> {
        host::lock(id)?;
        self.details(id)
    }

    pub fn details(&self, id: &str) -> Result<Details> {
        let Some(details) = self.find::<Details>(API.get(service_path(id).join("/details")))? else {
            host::warn("", &format!("Fastly knows no service {id}. It says the same if the key may not see it."));
            return Err(Error::gone("the service does not exist"));
        };
        if details.summary.deleted_at.is_some() {
            return Err(Error::gone("the service has been deleted"));
        }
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
