//! The reads that one listing or one merged request could answer, and when either is worth sending.

use std::collections::{BTreeMap, HashMap, HashSet};

use parking_lot::Mutex;
use tfwasm_core::http::Response;
use tfwasm_manifest::Batch;

use super::cut::{Id, Page};

/// A page is asked for once this many reads have not been answered from earlier ones. So a small state lists nothing.
const PAGE_PRICE: usize = 6;
/// The price doubles with each page, and falls by this for each read that was answered. So a state that is a small part
/// of its account stops listing.
const DISCOUNT: usize = 4;
/// One missing object may fail a merged request. After this many in a row, the cause is another.
const FAILURES: usize = 3;

#[derive(Default)]
pub struct Scope {
    pub turn: tokio::sync::Mutex<()>,
    pub state: Mutex<State>,
}

pub struct State {
    pub replies: HashMap<Id, Response>,
    /// None once it has ended or failed.
    pub listing: Option<Listing>,
    price: usize,
    missed: HashSet<Id>,
    waiting: Vec<String>,
    /// Those that have been in a merged request.
    merged: HashSet<String>,
    failures: usize,
}

impl Default for State {
    fn default() -> State {
        let (replies, missed, waiting, merged) = Default::default();
        State { replies, listing: Some(Listing::default()), price: PAGE_PRICE, missed, waiting, merged, failures: 0 }
    }
}

impl State {
    pub fn answer(&mut self, id: &Id) -> Option<Response> {
        let response = self.replies.get(id)?.clone();
        self.price = self.price.saturating_sub(DISCOUNT).max(PAGE_PRICE);
        Some(response)
    }

    pub fn miss(&mut self, id: &Id, may_merge: bool) {
        self.missed.extend(self.listing.is_some().then(|| id.clone()));
        self.waiting.extend(id.first().filter(|_| may_merge && self.failures < FAILURES).cloned());
    }

    /// The page that is due, if one is.
    pub fn take_page(&mut self) -> Option<Listing> {
        let listing = self.listing.take_if(|_| self.missed.len() >= self.price)?;
        self.missed.clear();
        self.price *= 2;
        Some(listing)
    }

    /// Its own, those that wait, and then neighbours. Empty if its own is not to be merged.
    pub fn take_ids(&mut self, own: &Id, neighbours: &[String], most: usize) -> Vec<String> {
        let is_open = |state: &State, id: &String| {
            !state.merged.contains(id) && !state.replies.contains_key(std::slice::from_ref(id))
        };
        let Some(own) = own.first().filter(|own| most > 1 && self.failures < FAILURES && is_open(self, own)) else {
            return Vec::new();
        };
        let (waiting, mut ids) = (std::mem::take(&mut self.waiting), Vec::new());
        for id in [own].into_iter().chain(&waiting).chain(neighbours) {
            if ids.len() < most && is_open(self, id) {
                self.merged.insert(id.clone());
                ids.push(id.clone());
            }
        }
        self.waiting = waiting.into_iter().filter(|id| is_open(self, id)).collect();
        ids
    }

    pub fn note_many(&mut self, has_worked: bool) {
        self.failures = if has_worked { 0 } else { self.failures + 1 };
    }

    pub fn give_up(&mut self) {
        (self.listing, self.failures) = (None, FAILURES);
    }
}

/// How far a listing has got.
#[derive(Default)]
pub struct Listing {
    pages: usize,
    elements: usize,
    next: BTreeMap<String, String>,
}

impl Listing {
    pub fn fields(&self, rule: &Batch) -> Vec<(String, String)> {
        let counted = [(&rule.page, self.pages + 1), (&rule.offset, self.elements)];
        let counted = counted.into_iter().filter_map(|(field, number)| Some((field.clone()?, number.to_string())));
        counted.chain(self.next.clone()).collect()
    }

    pub fn after(&self, rule: &Batch, page: &Page) -> Option<Listing> {
        let is_counted = page.count > 0 && (rule.page.is_some() || rule.offset.is_some());
        let next = Listing { pages: self.pages + 1, elements: self.elements + page.count, next: page.next.clone() };
        (is_counted || !page.next.is_empty() && page.next != self.next).then_some(next)
    }

    /// Elements that share an id may lie on both sides of a page's edge.
    pub fn whole_replies(&self, rule: &Batch, page: Page) -> Vec<(Id, Vec<u8>)> {
        let (may_share_ids, mut replies) = (!rule.ignores.is_empty(), page.replies);
        replies.truncate(replies.len().saturating_sub(usize::from(may_share_ids && !page.next.is_empty())));
        replies.into_iter().skip(usize::from(may_share_ids && self.pages > 0)).collect()
    }
}
