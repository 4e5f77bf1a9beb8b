//! AWS's Query protocol: a form goes out, and XML comes back.

use tfwasm_sdk::http::{Request, Response};
use tfwasm_sdk::prelude::*;

use crate::{Xml, reply};

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Lists are `Name.member.1`, results are wrapped, and pages have a `NextMarker`.
    Query,
    /// Lists are `Name.1`, and pages have a `nextToken`.
    Ec2,
}

pub struct Client {
    pub service: Service,
    pub version: &'static str,
    pub dialect: Dialect,
}

/// An action with its parameters. Nulls are left out.
#[must_use = "a call does nothing until it is sent"]
pub struct Call<'a> {
    client: &'a Client,
    action: &'static str,
    parameters: Json,
    gone_codes: &'static [&'static str],
}

impl Client {
    pub fn call(&self, action: &'static str, parameters: Json) -> Call<'_> {
        Call { client: self, action, parameters, gone_codes: &[] }
    }

    /// Sends independent calls at the same time. Each has its own result, and a None has an empty one.
    pub fn send_all<'a, const N: usize>(&self, calls: [impl Into<Option<Call<'a>>>; N]) -> Result<[Result<Xml>; N]> {
        let calls = calls.map(Into::into);
        let mut results = self.send_each(calls.iter().flatten())?.into_iter();
        Ok(calls.map(|call| call.and_then(|_| results.next()).unwrap_or_else(|| Ok(Xml::default()))))
    }

    /// As [`send_all`](Client::send_all), for any number of calls.
    pub fn send_each<'a>(&self, calls: impl Iterator<Item = &'a Call<'a>> + Clone) -> Result<Vec<Result<Xml>>> {
        let responses = http::send_each(calls.clone().map(Call::request))?;
        Ok(calls.zip(responses).map(|(call, response)| call.interpret(&response?)).collect())
    }
}

impl Call<'_> {
    /// The error codes that mean that the object does not exist.
    pub fn gone_on(self, gone_codes: &'static [&'static str]) -> Self {
        Call { gone_codes, ..self }
    }

    /// The action's result. An error has AWS's code.
    pub fn send(&self) -> Result<Xml> {
        self.interpret(&self.request().send()?)
    }

    /// The members of one list of the result, from every page.
    pub fn pages(mut self, list: &str) -> Result<Vec<Xml>> {
        http::pages(|cursor| self.page(list, cursor))
    }

    /// The same from one page, and the cursor of the next.
    pub fn page(&mut self, list: &str, cursor: Option<&str>) -> Result<(Vec<Xml>, Option<String>)> {
        let (given, asked) =
            if self.client.dialect == Dialect::Ec2 { ("nextToken", "NextToken") } else { ("NextMarker", "Marker") };
        cursor.into_iter().for_each(|cursor| self.parameters[asked] = cursor.into());
        let page = self.send()?;
        Ok((page.list(list).to_vec(), page.get(given)))
    }

    fn request(&self) -> Request {
        let mut fields = vec![("Action".into(), self.action.into()), ("Version".into(), self.client.version.into())];
        self.flatten("", &self.parameters, &mut fields);
        self.client.service.post("/").form(fields)
    }

    fn flatten(&self, name: &str, value: &Json, fields: &mut Vec<(String, String)>) {
        let is_query = self.client.dialect == Dialect::Query;
        match value {
            Json::Null => {}
            Json::Object(members) => members.iter().for_each(|(key, member)| {
                self.flatten(&if name.is_empty() { key.clone() } else { format!("{name}.{key}") }, member, fields)
            }),
            Json::Array(members) if members.is_empty() && is_query => fields.push((name.into(), String::new())),
            Json::Array(members) => members.iter().zip(1..).for_each(|(member, position): (_, u32)| {
                self.flatten(&format!("{name}{}.{position}", if is_query { ".member" } else { "" }), member, fields)
            }),
            Json::String(text) => fields.push((name.into(), text.clone())),
            other => fields.push((name.into(), other.to_string())),
        }
    }

    fn interpret(&self, response: &Response) -> Result<Xml> {
        let reply = reply::xml(self.action, response, self.gone_codes)?;
        Ok(reply.find(&format!("{}Result", self.action)).cloned().unwrap_or(reply))
    }
}
