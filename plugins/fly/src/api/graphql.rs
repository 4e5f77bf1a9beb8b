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
        let data = poll("GraphQL to show the app", || match ask(document, variables.clone(), pointer) {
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
        http::pages(|cursor| {
            cursor.into_iter().for_each(|cursor| variables["after"] = cursor.into());
            let Page { nodes, page_info } = self.graphql(document, variables.clone(), pointer)?;
            Ok((nodes, page_info.has_next_page.then(|| page_info.end_cursor.unwrap_or_default())))
        })
    }
}

fn ask(document: &'static str, variables: Json, pointer: &str) -> Result<Json> {
    let mut answer: BTreeMap<String, Json> = GRAPHQL.graphql("/graphql", document, variables).fetch()?;
    let data = answer.remove("data").unwrap_or_default();
    match answer.get("errors").and_then(Json::as_array) {
        Some(errors) if !errors.is_empty() => Err(refusal(errors, &data, pointer)),
        _ => Ok(data),
    }
}

fn refusal(errors: &[Json], data: &Json, pointer: &str) -> Error {
    let all_are = |code: &str| errors.iter().all(|error| error["extensions"]["code"] == code);
    let messages: Vec<_> = errors.iter().filter_map(|error| error["message"].as_str()).collect();
    let mut refusal = Error::new(format!("Fly refused: {}", messages.join("; ")));
    refusal.code = errors.iter().find_map(|error| error["extensions"]["code"].as_str()).map(String::from);
    let is_absent = data.pointer(pointer).is_none_or(Json::is_null);
    if all_are("NOT_FOUND") && is_absent && errors.iter().all(|error| leads_to(&error["path"], pointer)) {
        refusal.kind = ErrorKind::Gone;
        if data.get("app").is_some_and(Json::is_null) || errors.iter().any(|error| error["path"] == json!(["app"])) {
            return refusal.with_code(NO_APP);
        }
    } else if all_are("UNAUTHORIZED") {
        refusal.kind = ErrorKind::Denied;
        refusal.message += " Check fly_api_token or FLY_API_TOKEN.";
    }
    refusal
}

/// Whether an error is about the wanted object or what holds it. One about a field inside does not mean that it is gone.
fn leads_to(path: &Json, pointer: &str) -> bool {
    let mut wanted = pointer.split('/').skip(1);
    path.as_array().into_iter().flatten().all(|step| wanted.next().is_some_and(|name| step == name))
}
