//! Lets the reads of a refresh share requests. `docs/performance.md` has the rules.
//!
//! Only an object that a shared reply has is answered from it. For any other, and after any failure, its own read is
//! sent, so nothing here can make an object seem gone.

mod cut;
mod scope;

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Weak};

use async_trait::async_trait;
use parking_lot::Mutex;
use tfwasm_core::diagnostic::Failure;
use tfwasm_core::http::{Request, Response};
use tfwasm_core::limits;
use tfwasm_manifest::world::Call;
use tfwasm_manifest::{Batch, Covered};

use self::cut::{Id, Page};
use self::scope::{Listing, Scope};

/// For `listed`.
const PAGES: usize = 20;

#[async_trait]
pub trait Fetch: Sync {
    /// The call as it is, for its own operation.
    async fn alone(&self, call: &Call<'_>) -> Result<Response, Failure>;
    /// Whether another operation may be given this reply of `alone`.
    fn may_share(&self, response: &Response) -> bool;
    /// A request of the host's own. None unless it succeeds.
    async fn for_all(&self, call: &Call<'_>, operation: &str, request: &Request) -> Option<Response>;
}

type Flight = tokio::sync::Mutex<Option<Response>>;

#[derive(Default)]
pub struct Sharing {
    has_ended: AtomicBool,
    in_flight: Mutex<HashMap<Request, Weak<Flight>>>,
    kept: Mutex<Kept>,
}

#[derive(Default)]
struct Kept {
    /// By the rule's operation and the request that the reads of the scope have in common.
    scopes: HashMap<(String, Request), Arc<Scope>>,
    /// For each id that a listing showed, all those of its page. They are likely to be asked about next.
    neighbours: HashMap<String, Arc<Vec<String>>>,
    bytes: usize,
}

impl Kept {
    /// None if it is new, and there is no room.
    fn scope(&mut self, rule: &Batch, common: Request) -> Option<Arc<Scope>> {
        let size = common.head_bytes() + common.body.len() + size_of::<Scope>();
        match self.scopes.entry((rule.operation.clone(), common)) {
            Entry::Occupied(known) => Some(known.get().clone()),
            Entry::Vacant(_) if self.bytes + size > limits::KEPT_BYTES => None,
            Entry::Vacant(place) => {
                self.bytes += size;
                Some(place.insert(Arc::default()).clone())
            }
        }
    }
}

pub enum Answer {
    /// Of `Fetch::alone`.
    Own(Result<Response, Failure>),
    Shared(Response),
}

fn covering<'a>(call: &Call<'a>) -> Option<(&'a Batch, Covered)> {
    let mut rules = call.service.batch.iter().filter(|rule| call.operations.contains(&rule.operation.as_str()));
    rules.find_map(|rule| Some((rule, rule.cover(call.request, call.service.style)?)))
}

/// What retry and rate rules call the request.
fn operation_of(rule: &Batch, template: &str) -> String {
    let path = template.split('?').next().filter(|path| path.starts_with('/'));
    path.map_or_else(|| rule.operation.clone(), |path| format!("GET {path}"))
}

async fn fetch_page(
    fetch: &dyn Fetch,
    call: &Call<'_>,
    rule: &Batch,
    template: &str,
    request: &Request,
) -> Option<(Response, Page)> {
    let mut response = fetch.for_all(call, &operation_of(rule, template), request).await?;
    let page = cut::page(rule, &std::mem::take(&mut response.body))?;
    response.headers.remove("link");
    Some((response, page))
}

impl Sharing {
    /// After a write nothing that was kept can be trusted, nor a listing that is on its way or that lags behind.
    pub fn end(&self) {
        if !self.has_ended.swap(true, Ordering::SeqCst) {
            *self.kept.lock() = Kept::default();
        }
    }

    pub async fn read(&self, call: &Call<'_>, fetch: &dyn Fetch) -> Answer {
        let answer = match covering(call) {
            _ if self.has_ended.load(Ordering::SeqCst) => None,
            Some((rule, covered)) => self.batched(call, rule, &covered, fetch).await,
            None => Some(self.together(call, fetch).await),
        };
        match answer {
            Some(Answer::Own(own)) => Answer::Own(own),
            Some(shared) if !self.has_ended.load(Ordering::SeqCst) => shared,
            _ => Answer::Own(fetch.alone(call).await),
        }
    }

    /// Identical reads that are in flight at once get one answer.
    async fn together(&self, call: &Call<'_>, fetch: &dyn Fetch) -> Answer {
        let flight = {
            let mut in_flight = self.in_flight.lock();
            in_flight.retain(|_, flight| flight.strong_count() > 0);
            let flight = in_flight.get(call.request).and_then(Weak::upgrade).unwrap_or_default();
            in_flight.insert(call.request.clone(), Arc::downgrade(&flight));
            flight
        };
        if let Ok(mut first) = flight.try_lock()
            && first.is_none()
        {
            let own = fetch.alone(call).await;
            *first = own
                .as_ref()
                .ok()
                .filter(|response| Arc::strong_count(&flight) > 1 && fetch.may_share(response))
                .cloned();
            return Answer::Own(own);
        }
        let shared = flight.lock().await.clone();
        match shared {
            Some(response) => Answer::Shared(response),
            None => Answer::Own(fetch.alone(call).await),
        }
    }

    /// None if the read is to be sent by itself.
    async fn batched(&self, call: &Call<'_>, rule: &Batch, covered: &Covered, fetch: &dyn Fetch) -> Option<Answer> {
        let common = covered.request(rule.list.as_ref().or(rule.many.as_ref())?, []);
        let scope = self.kept.lock().scope(rule, common)?;
        let (id, kept) = (&covered.id, || scope.state.lock().answer(&covered.id).map(Answer::Shared));
        if let Some(answer) = kept() {
            return Some(answer);
        }
        scope.state.lock().miss(id, rule.many.is_some());
        // Whoever has the turn asks for all who wait for it. A lone read finds it free.
        let turn = scope.turn.lock().await;
        if let Some(answer) = kept() {
            return Some(answer);
        }
        let due = scope.state.lock().take_page();
        if let Some((template, listing)) = rule.list.as_ref().zip(due) {
            let fetched =
                fetch_page(fetch, call, rule, template, &covered.request(template, listing.fields(rule))).await;
            scope.state.lock().listing = fetched.as_ref().and_then(|(_, page)| listing.after(rule, page));
            if let Some((response, page)) = fetched {
                let ids = Arc::new(Vec::from_iter(page.replies.iter().filter_map(|(id, _)| id.first().cloned())));
                if self.keep(&scope, &response, listing.whole_replies(rule, page)) {
                    self.kept.lock().neighbours.extend(ids.iter().map(|id| (id.clone(), ids.clone())));
                }
            }
            if let Some(answer) = kept() {
                return Some(answer);
            }
        }
        let neighbours = id.first().and_then(|id| self.kept.lock().neighbours.get(id).cloned()).unwrap_or_default();
        let ids = scope.state.lock().take_ids(id, &neighbours, rule.most);
        if let Some(template) = rule.many.as_ref().filter(|_| ids.len() > 1) {
            let fetched = fetch_page(fetch, call, rule, template, &covered.for_many(template, &ids)).await;
            scope.state.lock().note_many(fetched.is_some());
            fetched.into_iter().for_each(|(response, page)| _ = self.keep(&scope, &response, page.replies));
            return kept();
        }
        // Those who come meanwhile can be merged only if they wait.
        let turn = Some(turn).filter(|_| ids.len() == 1);
        let own = fetch.alone(call).await;
        if let Some(response) = own
            .as_ref()
            .ok()
            .filter(|response| response.is_success() && fetch.may_share(response) && rule.ignores.is_empty())
        {
            self.keep(&scope, response, vec![(id.clone(), response.body.clone())]);
        }
        drop(turn);
        Some(Answer::Own(own))
    }

    /// False if there is no room.
    fn keep(&self, scope: &Scope, like: &Response, replies: Vec<(Id, Vec<u8>)>) -> bool {
        let headers: usize = like.headers.iter().map(|(name, value)| name.len() + value.len()).sum();
        let size: usize = replies.iter().map(|(id, body)| body.len() + headers + 3 * id.concat().len() + 256).sum();
        let (mut kept, mut state) = (self.kept.lock(), scope.state.lock());
        let has_room = kept.bytes + size <= limits::KEPT_BYTES;
        if has_room {
            kept.bytes += size;
            let response = |body| Response { status: like.status, headers: like.headers.clone(), body };
            state.replies.extend(replies.into_iter().map(|(id, body)| (id, response(body))));
        } else {
            state.give_up();
        }
        has_room
    }
}

/// What a fresh listing would answer the call with, if that says something else than the call's own reply.
pub async fn listed(call: &Call<'_>, own: &Response, fetch: &dyn Fetch) -> Option<Response> {
    let (rule, covered) = covering(call).filter(|_| own.is_success())?;
    let (template, mut listing) = (rule.list.as_ref()?, Listing::default());
    for _ in 0..PAGES {
        let (response, page) =
            fetch_page(fetch, call, rule, template, &covered.request(template, listing.fields(rule))).await?;
        let next = listing.after(rule, &page);
        if let Some((_, body)) = listing.whole_replies(rule, page).into_iter().find(|(id, _)| *id == covered.id) {
            return (!cut::is_same(rule, &own.body, &body)).then_some(Response { body, ..response });
        }
        listing = next?;
    }
    None
}
