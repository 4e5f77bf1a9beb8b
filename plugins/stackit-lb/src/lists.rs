//! The lists, for `terraform query`.

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{List, Page};

use crate::api::Project;

/// The load balancers of a project.
#[derive(Schema)]
#[tf(list = "stackit_loadbalancer")]
pub struct Balancers {
    /// The project.
    #[tf(format = "uuid")]
    project_id: String,
    /// The region, if that is not the provider's.
    #[tf(default_from = "default_region")]
    region: Option<String>,
}

impl List for Balancers {
    type Api = Project;

    fn page(&self, api: &Project, cursor: Option<&str>) -> Result<Page> {
        let paging = Paging::cursor("pageId", "/nextPageId").items("/loadBalancers");
        let (all, next) = api.request("GET", "/load-balancers").page::<Json>(paging, cursor)?;
        Ok(Page::new(
            all.iter().map(|each| (each["name"].as_str().unwrap_or_default(), json!({ "name": each["name"] }))),
            next,
        ))
    }
}

/// The observability credentials of a project.
#[derive(Schema)]
#[tf(list = "stackit_loadbalancer_observability_credential", alias = "stackit_loadbalancer_credential")]
pub struct Credentials {
    /// The project.
    #[tf(format = "uuid")]
    project_id: String,
    /// The region, if that is not the provider's.
    #[tf(default_from = "default_region")]
    region: Option<String>,
}

impl List for Credentials {
    type Api = Project;

    fn page(&self, api: &Project, _: Option<&str>) -> Result<Page> {
        let all: Vec<Json> = api.request("GET", "/credentials").all(Paging::link().items("/credentials"))?;
        let found = |each: &Json| {
            (
                each["displayName"].as_str().unwrap_or_default().to_owned(),
                json!({ "credentials_ref": each["credentialsRef"] }),
            )
        };
        Ok(Page::new(all.iter().map(found), None))
    }
}
