use tfwasm_sdk::prelude::*;

use crate::api::{API, Fastly, snippet_path, text};

/// The content of a dynamic snippet. It changes at once, with no new version.
#[derive(Schema)]
#[tf(resource = "fastly_service_dynamic_snippet_content", legacy, import = "{service_id}/{snippet_id}")]
#[tf(identity = "service_id, snippet_id")]
pub struct SnippetContent {
    /// The service's id.
    #[tf(replace)]
    service_id: String,
    /// The `snippet_id` of one of its `dynamicsnippet` blocks.
    #[tf(replace)]
    snippet_id: String,
    /// The source text.
    content: String,
    /// Whether to keep the snippet equal to `content`, and empty it in a destroy. Otherwise it is written once, and
    /// then left to others.
    #[tf(default = false, local)]
    manage_snippets: bool,
    /// The two ids, joined by a slash.
    #[tf(computed)]
    id: String,
}

fn write(fastly: &Fastly, service_id: &str, snippet_id: &str, content: &str) -> Result<()> {
    fastly.open_contents(service_id)?;
    API.put(snippet_path(service_id, snippet_id)).form([("content", content)]).ok().map(drop)
}

impl Resource for SnippetContent {
    type Api = Fastly;

    fn create(fastly: &Fastly, plan: &SnippetContentPlan) -> Result<()> {
        write(fastly, &plan.service_id, &plan.snippet_id, &plan.content)
    }

    fn read(
        fastly: &Fastly,
        SnippetContentPrior { service_id, snippet_id, .. }: SnippetContentPrior,
    ) -> Result<Option<Self>> {
        fastly.open_contents(&service_id)?;
        let found: Option<Value> = fastly.find(API.get(snippet_path(&service_id, &snippet_id)))?;
        Ok(found.map(|snippet| SnippetContent {
            id: format!("{service_id}/{snippet_id}"),
            content: text(&snippet["content"]).into(),
            manage_snippets: false,
            service_id,
            snippet_id,
        }))
    }

    fn delete(fastly: &Fastly, prior: SnippetContentPrior) -> Result<()> {
        // The snippet itself belongs to the service.
        host::leave_in_place();
        if prior.manage_snippets == Some(true) {
            write(fastly, &prior.service_id, &prior.snippet_id, "")
        } else {
            Ok(())
        }
    }

    fn plan(_: &Fastly, draft: &mut Draft<Self>) -> Result<()> {
        if draft.plan_value["manage_snippets"].is_zero() && !draft.changed.service_id && !draft.changed.snippet_id {
            draft.keep("content");
        }
        Ok(())
    }
}

impl Update for SnippetContent {
    fn update(fastly: &Fastly, Change { plan, .. }: &Change<Self>) -> Result<()> {
        write(fastly, &plan.service_id, &plan.snippet_id, &plan.content)
    }
}
