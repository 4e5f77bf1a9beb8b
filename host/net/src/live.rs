//! The real world, for one operation.

use std::collections::{BTreeMap, HashSet};
use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use async_trait::async_trait;
use parking_lot::Mutex;
use tfwasm_core::diagnostic::{Failure, FailureKind};
use tfwasm_core::http::{Request, Response};
use tfwasm_core::operation::{Inputs, Kind, Operation, Phase};
use tfwasm_core::secrets::{Secrets, holds_credential_placeholder};
use tfwasm_core::text::excerpt;
use tfwasm_manifest::retry::{self, Budget};
use tfwasm_manifest::world::{Call, World};
use tfwasm_manifest::{Access, Style, not_found};
use tfwasm_model::Value;
use tfwasm_system::timing::{self, Deadline};

use crate::echoes::Echoes;
use crate::links;
use crate::network::Network;
use crate::retries::{self, Attempts, Sent};
use crate::sharing::{self, Answer, Fetch};

const DEFAULT_RETRIES: u32 = 8;

/// What Terraform's call says of an operation, besides its inputs.
#[derive(Clone, Default)]
pub struct Planned {
    /// The module's `provider_meta` block.
    pub meta: Value,
    pub is_replacement: bool,
    pub notes: Arc<BTreeMap<String, String>>,
}

pub struct Live {
    network: Arc<Network>,
    deadline: Arc<Deadline>,
    operation: Arc<Operation>,
    planned: Planned,
    echoes: Mutex<Echoes>,
    given: Mutex<Given>,
    /// The reads so far of a refresh that may still share them. One that waits, or asks the same again, is polling.
    asked: Mutex<Option<HashSet<Request>>>,
    /// Its request is for several operations, which each have a read of their own to fall back on.
    is_for_all: bool,
}

/// The credentials that the user has put in the resource itself. Its plugin has those already, and must read them back.
#[derive(Default)]
struct Given {
    credentials: Vec<String>,
    /// How many the provider had when the inputs were last searched.
    searched: usize,
}

impl Live {
    pub fn new(network: Arc<Network>, deadline: Arc<Deadline>, operation: Arc<Operation>, planned: Planned) -> Live {
        Live {
            network,
            deadline,
            operation,
            planned,
            echoes: Mutex::default(),
            given: Mutex::default(),
            asked: Mutex::default(),
            is_for_all: false,
        }
    }

    /// Lets a refresh share its reads with others. Guards, look-ups and data sources always ask the API.
    pub fn sharing(self) -> Live {
        Live { asked: Mutex::new((self.operation.kind == Kind::Read).then(HashSet::new)), ..self }
    }

    /// What a listing would have answered a read with, if that differs from its own reply.
    pub async fn listed(&self, call: &Call<'_>, own: &Response) -> Option<Response> {
        let listed = sharing::listed(call, own, self).await?;
        call.secrets.learn_fields(&call.service.secret_fields, &listed.body);
        Some(listed)
    }

    /// Also makes them secrets, so that no log or cassette has them.
    pub fn given_credentials(&self, secrets: &Secrets) -> Vec<String> {
        fn search(value: &Value, visit: &mut impl FnMut(&str)) {
            value.as_str().into_iter().for_each(&mut *visit);
            value.children().for_each(|child| search(child, visit));
        }
        let (credentials, mut given) = (self.network.transport.credentials(), self.given.lock());
        if given.searched != credentials.count() {
            given.searched = credentials.count();
            for object in self.operation.inputs.objects() {
                search(object, &mut |text| {
                    for credential in credentials.found_in(text) {
                        secrets.learn(&text.into());
                        secrets.learn(&credential.as_str().into());
                        given.credentials.push(credential);
                    }
                });
            }
        }
        given.credentials.clone()
    }

    /// Also gives the time by which it was signed.
    async fn attempt(&self, call: &Call<'_>, request: &Request) -> Result<(Sent, Instant), Failure> {
        let Live { network, deadline, .. } = self;
        let reserved = Instant::now();
        let turn = network.rates.reserve(call, reserved).max(network.paces.reserve(request, reserved));
        if !turn.is_zero() {
            deadline.race(timing::pause(turn), "the API's rate limit").await?;
        }
        let prepared = deadline.race(network.prepare(call.service, request, &self.products()), "credentials").await?;
        let prepared = prepared.map_err(|cause| self.failure(cause))?;
        let signed = Instant::now();
        let sending = network.transport.execute(prepared);
        // A write that has been sent is never cancelled, because its response may be the only record of a new object.
        let mut sent =
            if call.access == Access::Read { deadline.race(sending, &call.operation()).await? } else { sending.await };
        let is_throttled = retry::judge(call, &sent, self.retry_settings()).budget.is_for_throttling();
        network.paces.learn(request, reserved, is_throttled, Instant::now());
        let given = self.given_credentials(call.secrets);
        if let Ok(response) = &mut sent {
            let original = network.transport.credentials().conceal_in_response(response, &given);
            if ["location", "link"].iter().any(|name| response.header(name).is_some()) {
                // A write that has its answer must not fail for this, and the address was known a moment ago.
                let base_url = network.base_url(call.service, request).await.unwrap_or_default();
                let is_listed = call.service.response_headers.iter().any(|name| name.eq_ignore_ascii_case("location"));
                let as_it_came =
                    response.headers.get_key_value("location").filter(|_| is_listed && !response.is_redirect());
                let as_it_came = as_it_came.map(|(name, value)| (name.clone(), value.clone()));
                links::localise(&base_url, request, response);
                response.headers.extend(as_it_came);
            }
            if let Some(original) = original.filter(|_| response.is_success()) {
                self.echoes.lock().learn(call, &original, &response.body);
            }
            call.secrets.learn_fields(&call.service.secret_fields, &response.body);
            call.secrets.learn_pairs(&call.service.secret_fields, response.headers.iter());
        }
        call.log_exchange(sent.as_ref().map_err(|none| none.cause.as_str()));
        Ok((sent, signed))
    }

    /// What the module's `provider_meta` adds to the user agent.
    fn products(&self) -> Vec<String> {
        let named = self.network.manifest.transport.user_agent.iter().flat_map(|name| self.planned.meta[name].items());
        named.filter_map(Value::as_str).map(String::from).collect()
    }

    fn failure(&self, cause: anyhow::Error) -> Failure {
        Failure::new(self.network.transport.credentials().conceal_in_message(format!("{cause:#}")))
    }

    fn retry_settings(&self) -> retry::Settings {
        let Network { manifest, settings, .. } = &*self.network;
        let name = manifest.transport.max_retries.as_ref();
        retry::Settings {
            max_retries: name.and_then(|name| settings.get(name).as_text()?.parse().ok()).unwrap_or(DEFAULT_RETRIES),
            is_max_retries_set: name.is_some_and(|name| !settings.is_default(name)),
            timeout: self.deadline.configured,
        }
    }

    async fn renews(&self, call: &Call<'_>, sent: &Sent, signed: Instant) -> bool {
        match (self.network.scheme_of(&call.request.service), sent) {
            (Some(scheme), Ok(refusal)) if (400..500).contains(&refusal.status) => {
                scheme.renew_after(refusal, signed).await
            }
            _ => false,
        }
    }

    async fn send_with_retries(&self, call: &Call<'_>, request: &Request) -> Result<Response, Failure> {
        let mut exchange = Exchange { live: self, call, request, has_renewed: false, uncertain: None };
        let sent = retries::repeat(&mut exchange).await.map_err(|failure| exchange.in_doubt(failure))?;
        // A repeated create may be refused only because the first one worked.
        let is_settled = sent.as_ref().is_ok_and(|last| last.is_success() || call.phase != Phase::Create);
        if exchange.verdict(&sent).is_uncertain {
            Err(unknown_outcome(describe(call, &sent)))
        } else if exchange.uncertain.is_some() && !is_settled {
            Err(exchange.in_doubt(Failure::new(describe(call, &sent))))
        } else {
            conclude(call, sent)
        }
    }

    async fn is_of_an_object(&self, call: &Call<'_>, not_found: &Response) -> Result<bool, Failure> {
        Ok(match not_found::judge(call, not_found) {
            not_found::Verdict::OfTheObject => true,
            not_found::Verdict::Foreign => false,
            not_found::Verdict::Confirm(request) => {
                let confirming = Call { request: &request, operations: &[], access: Access::Read, ..*call };
                not_found::confirms(call.service, &self.send_with_retries(&confirming, &request).await?)
            }
        })
    }
}

/// The attempts at one request.
struct Exchange<'a> {
    live: &'a Live,
    call: &'a Call<'a>,
    /// The call's, with any credential put back.
    request: &'a Request,
    has_renewed: bool,
    /// The last attempt that may have had its effect.
    uncertain: Option<String>,
}

impl Exchange<'_> {
    fn verdict(&self, sent: &Sent) -> retry::Verdict {
        retry::judge(self.call, sent, self.live.retry_settings())
    }

    fn in_doubt(&self, failure: Failure) -> Failure {
        match &self.uncertain {
            Some(earlier) => unknown_outcome(format!("{}\nBefore that, {earlier}", failure.message)),
            None => failure,
        }
    }
}

#[async_trait]
impl Attempts for Exchange<'_> {
    async fn send(&mut self) -> Result<Sent, Failure> {
        let (sent, signed) = self.live.attempt(self.call, self.request).await?;
        if self.has_renewed || !self.live.renews(self.call, &sent, signed).await {
            return Ok(sent);
        }
        self.has_renewed = true;
        Ok(self.live.attempt(self.call, self.request).await?.0)
    }

    fn budget(&self, sent: &Sent) -> Budget {
        Some(self.verdict(sent).budget)
            .filter(|budget| !self.live.is_for_all || budget.is_for_throttling())
            .unwrap_or(Budget::FINAL)
    }

    async fn wait(&mut self, time: Duration, sent: &Sent) -> Result<(), Failure> {
        let description = describe(self.call, sent);
        if self.verdict(sent).is_uncertain {
            self.uncertain = Some(description.clone());
        }
        let waited = self.live.deadline.wait(time, "the API to accept a request").await;
        waited.map_err(|failure| Failure { message: format!("{}\n{description}", failure.message), ..failure })
    }
}

fn describe(call: &Call, sent: &Sent) -> String {
    match sent {
        Ok(response) => call.describe(response),
        Err(none) => format!("{} failed, because {}", call.name(), excerpt(&none.cause, 500)),
    }
}

fn unknown_outcome(description: String) -> Failure {
    Failure::of(FailureKind::UnknownOutcome, format!("{description}\nThe request may or may not have had its effect."))
}

/// What a plugin is given for the last attempt.
fn conclude(call: &Call, sent: Sent) -> Result<Response, Failure> {
    let description = describe(call, &sent);
    let mut response =
        sent.map_err(|_| Failure::new(format!("{description}. Check the endpoint, the network and any proxy.")))?;
    if response.is_redirect() && (response.header("location").is_none() || call.service.style != Style::Rest) {
        let description = format!(
            "{description}\nThat redirect leads out of the service, where tfwasm sends no credential. Set the endpoint to the API's own address."
        );
        // These two can mean "done; see there".
        let may_have_acted = call.access != Access::Read && matches!(response.status, 302 | 303);
        return Err(if may_have_acted { unknown_outcome(description) } else { Failure::new(description) });
    }
    if response.is_web_page() && (response.is_success() || matches!(response.status, 404 | 410)) {
        let description =
            format!("{description}\nThat is a web page, and not the API's answer. Check the endpoint and any proxy.");
        return Err(if call.access != Access::Read && response.is_success() {
            unknown_outcome(description)
        } else {
            Failure::new(description)
        });
    }
    let listed = call.service.response_headers.iter().chain(&call.service.request_id).map(String::as_str);
    let shown = listed.chain(["content-type", "link"]).chain(response.is_redirect().then_some("location"));
    response.headers.retain(|name, _| shown.clone().any(|listed| listed.eq_ignore_ascii_case(name)));
    Ok(response)
}

#[async_trait]
impl Fetch for Live {
    async fn alone(&self, call: &Call<'_>) -> Result<Response, Failure> {
        let restored = self.echoes.lock().restore(call)?;
        let response = self.send_with_retries(call, restored.as_ref().unwrap_or(call.request)).await?;
        if response.status != 404 || self.is_of_an_object(call, &response).await? {
            return Ok(response);
        }
        Err(Failure::new(format!(
            "{}\nThat is not how this API says that an object does not exist. Check the endpoint and any gateway.",
            call.describe(&response)
        )))
    }

    /// A credential in a reply is shown, or put back later, for one operation only.
    fn may_share(&self, response: &Response) -> bool {
        self.given.lock().credentials.is_empty() && !holds_credential_placeholder(&response.text())
    }

    async fn for_all(&self, call: &Call<'_>, operation: &str, request: &Request) -> Option<Response> {
        // With no inputs, so that it conceals every credential. The reply has other objects' secrets, so it is not logged.
        let blank = Arc::new(Operation::new(Kind::Read, "", Inputs::default()));
        let live = Live {
            is_for_all: true,
            ..Live::new(self.network.clone(), self.deadline.clone(), blank, self.planned.clone())
        };
        let own = Call { request, operations: &[operation], secrets: &Secrets::default(), log: &drop, ..*call };
        let response = live.send_with_retries(&own, request).await.ok().filter(Response::is_success);
        if tfwasm_system::log::is_debug() {
            (call.log)(format!(
                "{operation} for several objects {}",
                if response.is_some() { "succeeded" } else { "failed" }
            ));
        }
        response
    }
}

#[async_trait]
impl World for Live {
    async fn send(&self, call: &Call<'_>) -> Result<Response, Failure> {
        if matches!(call.access, Access::Repeatable | Access::Write) {
            self.network.sharing.end();
        }
        let is_first = self.asked.lock().as_mut().is_some_and(|asked| asked.insert(call.request.clone()));
        if !is_first || holds_credential_placeholder(&call.request.target()) {
            return self.alone(call).await;
        }
        match self.network.sharing.read(call, self).await {
            Answer::Own(answer) => answer,
            Answer::Shared(response) if holds_credential_placeholder(&response.text()) => self.alone(call).await,
            Answer::Shared(response) => {
                call.secrets.learn_fields(&call.service.secret_fields, &response.body);
                call.secrets.learn_pairs(&call.service.secret_fields, response.headers.iter());
                call.log_exchange(Ok(&response));
                Ok(response)
            }
        }
    }

    async fn fact(&self, name: &str) -> Result<Option<String>, Failure> {
        self.deadline.race(self.network.fact(name), "credentials").await?.map_err(|cause| self.failure(cause))
    }

    fn is_replacement(&self) -> bool {
        self.planned.is_replacement
    }

    fn plan_note(&self, key: &str) -> Option<String> {
        self.planned.notes.get(key).cloned()
    }

    async fn wait(&self, time: Duration, awaited: &str) -> Result<(), Failure> {
        *self.asked.lock() = None;
        self.deadline.wait(time, awaited).await
    }

    fn now(&self) -> u64 {
        SystemTime::now().duration_since(UNIX_EPOCH).map_or(0, |since| since.as_millis() as u64)
    }

    fn random(&self) -> u64 {
        let (high, low) = uuid::Uuid::new_v4().as_u64_pair();
        high ^ low
    }
}
