//! Lists that come in pages.

use std::collections::BTreeSet;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};

use serde::de::DeserializeOwned;
use serde_json::Value as Json;

use crate::http::{Request, Response};
use crate::{Error, ErrorKind, Result, bail};

/// How an API gives the next page of a list, for [`Request::all`] and [`Request::first`].
///
/// A place in a reply is a JSON pointer, such as `/meta/next_cursor`. Put any page size in the request's own query.
#[derive(Clone, Copy, Debug)]
pub struct Paging {
    style: Style,
    items: &'static str,
}

#[derive(Clone, Copy, Debug)]
enum Style {
    Page(&'static str, usize),
    Offset(&'static str),
    Cursor { parameter: &'static str, place: &'static str },
    NextUrl(&'static str),
    Link,
}

impl Paging {
    const fn of(style: Style) -> Paging {
        Paging { style, items: "" }
    }

    /// This query parameter numbers the pages from 1. It asks until a page is empty, since a server may give fewer
    /// than it was asked for.
    pub const fn page(parameter: &'static str) -> Paging {
        Paging::page_from(parameter, 1)
    }

    /// As [`page`](Paging::page), with another number for the first.
    pub const fn page_from(parameter: &'static str, first: usize) -> Paging {
        Paging::of(Style::Page(parameter, first))
    }

    /// This query parameter says how many elements to skip. It asks until a page is empty.
    pub const fn offset(parameter: &'static str) -> Paging {
        Paging::of(Style::Offset(parameter))
    }

    /// The reply has, at `place`, what to send in this query parameter.
    pub const fn cursor(parameter: &'static str, place: &'static str) -> Paging {
        Paging::of(Style::Cursor { parameter, place })
    }

    /// The reply has the next page's URL at `place`. Whatever its host, the request goes to the same service.
    pub const fn next_url(place: &'static str) -> Paging {
        Paging::of(Style::NextUrl(place))
    }

    /// The `Link` header has the next page, as `rel="next"`. A `Next-Page` header with a URL will do too, if the
    /// service lists it in `response_headers`.
    pub const fn link() -> Paging {
        Paging::of(Style::Link)
    }

    /// Where the elements are, if the reply is not itself the list.
    pub const fn items(self, place: &'static str) -> Paging {
        Paging { items: place, ..self }
    }

    fn request(&self, first: &Request, position: Option<&str>) -> Request {
        match (self.style, position) {
            (Style::Page(parameter, number), None) => first.clone().query(parameter, number),
            (_, None) => first.clone(),
            (
                Style::Page(parameter, _) | Style::Offset(parameter) | Style::Cursor { parameter, .. },
                Some(position),
            ) => first.clone().query(parameter, position),
            (Style::NextUrl(_) | Style::Link, Some(url)) => first.clone().toward(url),
        }
    }

    fn next(&self, position: Option<&str>, count: usize, response: &Response, reply: &Json) -> Option<String> {
        let number = position.and_then(|text| text.parse::<usize>().ok());
        let text_at = |place| match reply.pointer(place)? {
            Json::Number(number) => Some(number.to_string()),
            other => other.as_str().filter(|text| !text.is_empty()).map(String::from),
        };
        match self.style {
            Style::Page(_, first) => (count > 0).then(|| (number.unwrap_or(first) + 1).to_string()),
            Style::Offset(_) => (count > 0).then(|| (number.unwrap_or(0) + count).to_string()),
            Style::Cursor { place, .. } | Style::NextUrl(place) => text_at(place),
            Style::Link => {
                response.header("link").and_then(next_link).or(response.header("next-page").map(String::from))
            }
        }
    }

    /// The elements at a cursor, and the next one. A cursor is a digest of the page before, a space, and a position.
    pub(crate) fn one<T: DeserializeOwned>(
        &self,
        first: &Request,
        cursor: Option<&str>,
    ) -> Result<(Vec<T>, Option<String>)> {
        let (previous, position) = cursor.and_then(|cursor| cursor.split_once(' ')).unzip();
        let response = self.request(first, position).ok()?;
        let reply: Json = response.json()?;
        let elements = match reply.pointer(self.items) {
            Some(Json::Array(elements)) => &elements[..],
            // Many APIs leave an empty list out.
            None | Some(Json::Null) => &[],
            Some(_) => bail!("the API's reply has no list at {:?}; say where it is with `Paging::items`", self.items),
        };
        // A server that does not page this list gives all of it, whatever it is asked.
        let is_counted = matches!(self.style, Style::Page(..) | Style::Offset(_));
        let digest = if is_counted {
            BuildHasherDefault::<DefaultHasher>::default().hash_one(elements).to_string()
        } else {
            String::new()
        };
        if is_counted && previous == Some(&digest) {
            return Ok((Vec::new(), None));
        }
        let next = self.next(position, elements.len(), &response, &reply).map(|next| format!("{digest} {next}"));
        Ok((elements.iter().map(T::deserialize).collect::<Result<_, _>>()?, next))
    }

    /// Gives each element to `take`, until that answers true.
    pub(crate) fn each<T: DeserializeOwned>(&self, first: &Request, mut take: impl FnMut(T) -> bool) -> Result<()> {
        let page = |cursor: Option<&str>| {
            let (elements, next) = self.one(first, cursor)?;
            let has_ended = elements.into_iter().any(&mut take);
            Ok((Vec::<()>::new(), next.filter(|_| !has_ended)))
        };
        pages(page).map(drop)
    }
}

fn next_link(header: &str) -> Option<String> {
    let is_next = |parameter: &str| {
        let (name, value) = parameter.split_once('=').unwrap_or_default();
        name.trim() == "rel" && value.split(|character: char| !character.is_alphanumeric()).any(|word| word == "next")
    };
    let mut links = header.split('<').filter_map(|link| link.split_once('>'));
    links.find(|(_, parameters)| parameters.split(';').any(is_next)).map(|(target, _)| target.into())
}

/// Every element of a list that [`Paging`] cannot describe, as in XML or GraphQL.
///
/// `page` is given None and then each cursor that it returns, beside that page's elements, until it returns none.
pub fn pages<T>(mut page: impl FnMut(Option<&str>) -> Result<(Vec<T>, Option<String>)>) -> Result<Vec<T>> {
    let ((mut all, mut cursor), mut seen) = (page(None)?, BTreeSet::new());
    while let Some(position) = cursor {
        if !seen.insert(position.clone()) {
            bail!("the API says that there is another page, but names one that it has given already");
        }
        // Only the first page can say that the whole list has gone.
        let (elements, next) = page(Some(&position))
            .map_err(|error| if error.is_gone() { Error { kind: ErrorKind::Failed, ..error } } else { error })?;
        all.extend(elements);
        cursor = next;
    }
    Ok(all)
}
