//! A plugin's requests, from the policy to the world.

use anyhow::ensure;
use futures::StreamExt;
use tfwasm_core::codec::json;
use tfwasm_core::diagnostic::{Failure, FailureKind};
use tfwasm_core::http::{Request, Response};
use tfwasm_core::kind::TypeKind;
use tfwasm_core::limits;
use tfwasm_manifest::policy::{self, Granted};
use tfwasm_manifest::world::Call;
use tfwasm_manifest::{Access, Style};
use tfwasm_model::Value;

use super::Session;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Rights {
    #[default]
    Read,
    Write,
    Ephemeral,
}

/// The current call into the plugin.
#[derive(Default)]
pub struct CallInProgress {
    rights: Rights,
    /// The last requests that it sent together.
    pub last_calls: Vec<LastCall>,
    pub was_redirected: bool,
    /// Those to an ephemeral resource, which its plugin might quote in an error.
    pub secret_replies: Vec<Value>,
}

pub struct LastCall {
    pub description: String,
    pub status: Option<u16>,
    is_write: bool,
}

impl CallInProgress {
    pub fn new(rights: Rights) -> CallInProgress {
        CallInProgress { rights, ..CallInProgress::default() }
    }
}

impl Session {
    /// Whether the API's last answers were successes. A "gone" is then the plugin's finding, and no read that lags.
    pub fn has_only_successes(&self) -> bool {
        self.call.lock().last_calls.iter().all(|call| call.status.is_some_and(|status| status < 300))
    }

    /// Whether the last call into the plugin sent any request.
    pub fn has_asked(&self) -> bool {
        !self.call.lock().last_calls.is_empty()
    }

    pub(super) async fn send_together(&self, requests: Vec<Request>) -> anyhow::Result<Vec<Result<Response, Failure>>> {
        ensure!(
            self.usage.requests.add(requests.len()) <= limits::REQUESTS,
            "it made more than the limit of {} requests in one operation",
            limits::REQUESTS
        );
        let is_too_large = requests.iter().any(|request| request.body.len() > limits::BODY_BYTES);
        ensure!(!is_too_large, "a request is larger than the limit of {} MiB", limits::BODY_BYTES >> 20);
        ensure!(
            requests.iter().all(|request| request.head_bytes() <= limits::HEAD_BYTES),
            "a request's path, query and headers are larger than the limit of {} KiB",
            limits::HEAD_BYTES >> 10
        );
        let sending: Vec<_> = requests.into_iter().map(|request| self.send_and_follow(request)).collect();
        let sent: Vec<_> = futures::stream::iter(sending).buffered(limits::PARALLEL_REQUESTS).collect().await;
        let mut last_calls = Vec::new();
        let answer = |sent: Result<_, Failure>| {
            let (answer, last) = sent?;
            last_calls.push(last);
            answer
        };
        let answers = sent.into_iter().map(answer).collect();
        self.call.lock().last_calls = last_calls;
        Ok(answers)
    }

    fn grant(&self, request: &Request) -> Result<Granted<'_>, Failure> {
        let plugin = &self.route.plugin.name;
        let denied =
            |why| Failure::of(FailureKind::Denied, format!("A request of the plugin {plugin} was refused: {why}."));
        let granted = policy::judge(&self.shared.manifest, plugin, request).map_err(denied)?;
        let rule = match (granted.access, self.call.lock().rights) {
            (Access::Read, _)
            | (Access::Repeatable | Access::Write, Rights::Write)
            | (Access::Ephemeral, Rights::Ephemeral) => return Ok(granted),
            (Access::Ephemeral, _) => "is granted only to ephemeral resources",
            (_, Rights::Ephemeral) => {
                "is a write, which an ephemeral resource may send only if its grant starts with `ephemeral`"
            }
            _ => "is a write, and writes are allowed only in create, update and delete, and in an action",
        };
        Err(denied(format!("`{}` {rule}", granted.operations.join(", "))))
    }

    /// Each redirect is a request of its own, for the policy and for a recording.
    async fn send_and_follow(&self, mut request: Request) -> Result<(Result<Response, Failure>, LastCall), Failure> {
        let (mut answer, mut last) = self.send(&request).await?;
        for hop in 0.. {
            let Some(next) = answer.as_ref().ok().and_then(|response| request.redirected(response, last.is_write))
            else {
                break;
            };
            let failed = |why: &str| Failure::new(format!("{}\nThat is a redirect. {why}", last.description));
            if hop == limits::REDIRECTS {
                return Err(failed(&format!("More than {hop} in a row are not followed. Check the endpoint.")));
            }
            self.grant(&next).map_err(|refusal| failed(&refusal.message))?;
            self.call.lock().was_redirected = true;
            request = next;
            (answer, last) = self.send(&request).await?;
        }
        Ok((answer, last))
    }

    fn count_traffic(&self, bytes: usize) -> Result<(), Failure> {
        if self.usage.traffic.add(bytes) > limits::TRAFFIC_BYTES {
            let limit = limits::TRAFFIC_BYTES >> 20;
            return Err(Failure::new(format!("The operation moved more than the limit of {limit} MiB.")));
        }
        Ok(())
    }

    /// The outer error is for a request that the host itself refuses.
    async fn send(&self, request: &Request) -> Result<(Result<Response, Failure>, LastCall), Failure> {
        let online = self.reach()?;
        let Granted { service, operations, access } = self.grant(request)?;
        self.secrets.learn_fields(&service.secret_fields, &request.body);
        let query = request.query.iter().map(|(name, value)| (name, value));
        self.secrets.learn_pairs(&service.secret_fields, request.headers.iter().chain(query));
        self.count_traffic(request.head_bytes() + request.body.len())?;
        let is_write = access != Access::Read;
        let is_first_write = is_write && !std::mem::replace(&mut self.progress.lock().has_written, true);
        if is_first_write {
            self.write_journal();
        }
        let log = |line| self.debug(line);
        let call = Call {
            request,
            service,
            operations: &operations,
            access,
            phase: online.kind.phase(),
            secrets: &self.secrets,
            log: &log,
        };
        let answer = online.world.send(&call).await;
        if let Some(response) =
            answer.as_ref().ok().filter(|response| self.route.kind == TypeKind::Ephemeral && response.is_success())
        {
            self.call
                .lock()
                .secret_replies
                .push(json::parse(&response.body).unwrap_or_else(|_| response.text().trim().into()));
        }
        if is_write && may_have_acted(service.style, &answer) {
            self.progress.lock().accepted_write.get_or_insert_with(|| call.name());
        }
        self.count_traffic(answer.as_ref().map_or(0, |response| response.body.len()))?;
        let last = match &answer {
            Ok(response) => LastCall { description: call.describe(response), status: Some(response.status), is_write },
            Err(failure) => LastCall { description: failure.message.clone(), status: None, is_write },
        };
        Ok((answer, last))
    }
}

fn may_have_acted(style: Style, answer: &Result<Response, Failure>) -> bool {
    match answer {
        Ok(Response { status: 302 | 303, .. }) => true,
        Ok(response) => response.is_success() && !(style == Style::Graphql && is_graphql_refusal(response)),
        Err(failure) => failure.kind == FailureKind::UnknownOutcome,
    }
}

/// GraphQL refuses inside a 200: errors, and no data.
fn is_graphql_refusal(response: &Response) -> bool {
    json::parse(&response.body)
        .is_ok_and(|reply| !reply["errors"].is_empty() && reply["data"].children().all(Value::is_null))
}
