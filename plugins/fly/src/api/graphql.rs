//! The GraphQL API, which reports errors inside a 200.

use serde::Deserialize;
use serde::de::DeserializeOwned;
use tfwasm_sdk::ErrorKind;
use tfwasm_sdk::prelude::*;

use super::Fly;

const GRAPHQL: Service = Service::new("graphql");
const NO_APP: &str = "NO_APP";

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    nodes: Vec<T>,
    page_info: PageInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct PageInfo {
    has_next_page: bool,
    end_cursor: Option<String>,
}

impl Fly {
    /// The part of the answer's `data` at a JSON pointer.
    pub fn graphql<T: DeserializeOwned>(&self, document: &'static str, variables: Json, pointer: &str) -> Result<T> {
        let data = poll("GraphQL to show the app", || match ask(document, variables.clone()) {
            // GraphQL says the same of an app that is new, or that the token may not see. REST tells them apart.
            Err(error) if error.has_code(NO_APP) && self.has_app(variables["app"].as_str().unwrap_or_default())? => {
                Ok(None)
            }
            answer => answer.map(Some),
        })?;
        Ok(T::deserialize(data.pointer(pointer).unwrap_or(&Json::Null))?)
    }

    /// The nodes of every page of a connection. The document takes the cursor as `$after`.
    pub fn every<T: DeserializeOwned>(
        &self,
        document: &'static str,
        mut variables: Json,
        pointer: &str,
    ) -> Result<Vec<T>> {
        let mut nodes = Vec::new();
        loop {
            let page: Page<T> = self.graphql(document, variables.clone(), pointer)?;
            nodes.extend(page.nodes);
            match page.page_info.end_cursor {
                _ if !page.page_info.has_next_page => return Ok(nodes),
                Some(cursor) if variables["after"] != cursor => variables["after"] = cursor.into(),
                _ => bail!("Fly says that there is another page, but gives no new cursor"),
            }
        }
    }
}

fn ask(document: &'static str, variables: Json) -> Result<Json> {
    let response = GRAPHQL.graphql("/graphql", document, variables).send()?;
    if response.status == 404 {
        bail!("there is no GraphQL API at this address; check FLY_API_BASE_URL and any proxy");
    }
    let mut answer: BTreeMap<String, Json> = response.ok()?.json()?;
    match answer.get("errors").and_then(Json::as_array) {
        Some(errors) if !errors.is_empty() => Err(refusal(errors)),
        _ => Ok(answer.remove("data").unwrap_or_default()),
    }
}

fn refusal(errors: &[Json]) -> Error {
    let all_are = |code: &str| errors.iter().all(|error| error["extensions"]["code"] == code);
    let messages: Vec<_> = errors.iter().filter_map(|error| error["message"].as_str()).collect();
    let mut refusal = Error::new(format!("Fly refused: {}", messages.join("; ")));
    refusal.code = errors.iter().find_map(|error| error["extensions"]["code"].as_str()).map(String::from);
    if all_are("NOT_FOUND") {
        refusal.kind = ErrorKind::Gone;
        if errors.iter().any(|error| error["path"] == json!(["app"])) {
            return refusal.with_code(NO_APP);
        }
    } else if all_are("UNAUTHORIZED") {
        refusal.kind = ErrorKind::Denied;
        refusal.message += " Check fly_api_token or FLY_API_TOKEN.";
    }
    refusal
}
