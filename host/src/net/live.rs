//! The real world, for one operation.

use std::sync::Arc;
use std::time::{Duration, Instant, SystemTime, UNIX_EPOCH};

use async_trait::async_trait;

use super::retry::{self, Budget};
use super::{Network, Response, Unanswered};
use crate::diagnostic::{Failure, FailureKind};
use crate::manifest::{Access, Step};
use crate::text::excerpt;
use crate::timing::{self, Deadline};
use crate::world::{Call, World};

const DEFAULT_RETRIES: u32 = 8;

pub struct Live {
    pub network: Arc<Network>,
    pub deadline: Arc<Deadline>,
    /// What the module's `provider_meta` adds to the user agent.
    pub products: Vec<String>,
}

impl Live {
    async fn attempt(&self, call: &Call<'_>) -> Result<Result<Response, Unanswered>, Failure> {
        let Live { network, deadline, products } = self;
        let turn = network.rates.reserve(call, Instant::now());
        if !turn.is_zero() {
            deadline.race(timing::pause(turn), "the API's rate limit").await?;
        }
        let prepared = deadline.race(network.prepare(call.service, call.request, products), "credentials").await?;
        let prepared = prepared.map_err(|cause| self.scrubbed(cause))?;
        let sending = network.transport.execute(prepared);
        // A write in flight is always heard out, since its answer may be the only trace of a new object.
        let mut sent =
            if call.access == Access::Read { deadline.race(sending, call.operation).await? } else { sending.await };
        if let Ok(response) = &mut sent {
            network.transport.scrub_response(response);
            call.secrets.learn_fields(&call.service.secret_fields, &response.body);
            call.secrets.learn_pairs(&call.service.secret_fields, response.headers.iter());
        }
        Ok(sent)
    }

    fn scrubbed(&self, cause: anyhow::Error) -> Failure {
        let message = format!("{cause:#}");
        Failure::new(self.network.transport.scrub(&message, 6).unwrap_or(message))
    }

    fn max_retries(&self) -> u32 {
        let setting = self.network.manifest.transport.max_retries.as_ref().map(|name| self.network.settings.get(name));
        setting.and_then(|value| value.as_text()?.parse().ok()).unwrap_or(DEFAULT_RETRIES)
    }

    async fn renews(&self, sent: &Result<Response, Unanswered>) -> bool {
        match (&self.network.scheme, sent) {
            (Some(scheme), Ok(refusal)) if (400..500).contains(&refusal.status) => scheme.renew_after(refusal).await,
            _ => false,
        }
    }
}

fn describe(call: &Call, sent: &Result<Response, Unanswered>) -> String {
    match sent {
        Ok(response) => call.describe(response),
        Err(none) => format!("{} failed, because {}", call.name(), excerpt(&none.cause, 500)),
    }
}

fn unknown_outcome(account: String) -> Failure {
    Failure::of(FailureKind::UnknownOutcome, format!("{account}\nThe request may or may not have had its effect."))
}

/// What a plugin is given for the last attempt.
fn conclude(call: &Call, sent: Result<Response, Unanswered>) -> Result<Response, Failure> {
    let account = describe(call, &sent);
    let mut response =
        sent.map_err(|_| Failure::new(format!("{account}. Check the endpoint, the network and any proxy.")))?;
    if (300..400).contains(&response.status) && response.status != 304 {
        let account = format!(
            "{account}\nThat is a redirect, which tfwasm does not follow. Set the endpoint to the API's own address."
        );
        // These two can mean "done; see there".
        let may_have_acted = call.access != Access::Read && matches!(response.status, 302 | 303);
        return Err(if may_have_acted { unknown_outcome(account) } else { Failure::new(account) });
    }
    if response.is_web_page() && (response.is_success() || matches!(response.status, 404 | 410)) {
        let account =
            format!("{account}\nThat is a web page, and not the API's answer. Check the endpoint and any proxy.");
        return Err(if call.access != Access::Read && response.is_success() {
            unknown_outcome(account)
        } else {
            Failure::new(account)
        });
    }
    let shown = call.service.response_headers.iter().chain(&call.service.request_id);
    response
        .headers
        .retain(|name, _| name == "content-type" || shown.clone().any(|listed| listed.eq_ignore_ascii_case(name)));
    Ok(response)
}

impl Live {
    async fn send_with_retries(&self, call: &Call<'_>) -> Result<Response, Failure> {
        let (mut retries, mut waited, mut has_renewed) = (0, Duration::ZERO, false);
        // The last attempt that may have had its effect.
        let mut uncertain: Option<String> = None;
        let in_doubt = |uncertain: &Option<String>, failure: Failure| match uncertain {
            Some(account) => unknown_outcome(format!("{}\nBefore that, {account}", failure.message)),
            None => failure,
        };
        loop {
            let sent = self.attempt(call).await.map_err(|failure| in_doubt(&uncertain, failure))?;
            call.log_exchange(sent.as_ref().map_err(|none| none.cause.as_str()));
            if !has_renewed && self.renews(&sent).await {
                has_renewed = true;
                continue;
            }
            let verdict = retry::judge(call, &sent, self.max_retries());
            let may_retry = match verdict.budget {
                Budget::Final => false,
                Budget::Retries(most) => retries < most,
                Budget::Time(most) => waited < most,
            };
            if !may_retry {
                // A repeated create may be refused only because the first one worked.
                let is_settled = sent.as_ref().is_ok_and(|last| last.is_success() || call.step != Step::Create);
                return match &uncertain {
                    _ if verdict.is_uncertain => Err(unknown_outcome(describe(call, &sent))),
                    Some(_) if !is_settled => Err(in_doubt(&uncertain, Failure::new(describe(call, &sent)))),
                    _ => conclude(call, sent),
                };
            }
            let account = describe(call, &sent);
            let pause = timing::back_off(retries);
            let asked = sent.as_ref().ok().and_then(retry::retry_after).unwrap_or_default();
            let paused = self.deadline.wait(timing::jittered(pause).max(asked), "the API to accept a request").await;
            uncertain = verdict.is_uncertain.then(|| account.clone()).or(uncertain);
            paused.map_err(|failure| {
                in_doubt(&uncertain, Failure { message: format!("{}\n{account}", failure.message), ..failure })
            })?;
            (retries, waited) = (retries + 1, waited + pause.max(asked));
        }
    }

}

#[async_trait]
impl World for Live {
    async fn send(&self, call: &Call<'_>) -> Result<Response, Failure> {
        use super::not_found::{self, Verdict};
        let response = self.send_with_retries(call).await?;
        if response.status != 404 {
            return Ok(response);
        }
        let operations: Vec<&str> = call.operation.split(", ").collect();
        let is_of_the_object = match not_found::judge(call.service, &operations, call.request, &response) {
            Verdict::OfTheObject => true,
            Verdict::Foreign => false,
            Verdict::Confirm(request) => {
                let confirming = Call { request: &request, operation: "GET /", access: Access::Read, ..*call };
                not_found::confirms(call.service, &self.send_with_retries(&confirming).await?)
            }
        };
        if is_of_the_object {
            return Ok(response);
        }
        Err(Failure::new(format!(
            "{}\nThat is not how this API says that an object does not exist. Check the endpoint and any gateway.",
            call.describe(&response)
        )))
    }

    async fn fact(&self, name: &str) -> Result<Option<String>, Failure> {
        self.deadline.race(self.network.fact(name), "credentials").await?.map_err(|cause| self.scrubbed(cause))
    }

    async fn wait(&self, time: Duration, awaited: &str) -> Result<(), Failure> {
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
