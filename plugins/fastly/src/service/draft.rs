//! Writing to a version that is not locked.

use tfwasm_sdk::http::{Request, UrlPath};
use tfwasm_sdk::prelude::*;

use super::edits::{Action, Edit};
use crate::api::{API, Fastly, text, version_path};

pub struct DraftVersion<'a> {
    pub fastly: &'a Fastly,
    pub id: &'a str,
    pub number: u32,
}

impl DraftVersion<'_> {
    pub fn path(&self) -> UrlPath {
        version_path(self.id, self.number)
    }

    pub fn apply(&self, edit: &Edit) -> Result<()> {
        let request = self.request(edit)?;
        match edit.action {
            Action::Remove | Action::Leave(_) => self.fastly.find::<Json>(request).map(drop),
            _ => self.fastly.send(request),
        }
    }

    pub fn request(&self, Edit { members, name, action }: &Edit) -> Result<Request> {
        let list = self.path().join(members.kind.path);
        let own = || match members.kind.name {
            "rate_limiter" => self.limiter_path(&list, name),
            _ => Ok(list.join(path!("/{}", name))),
        };
        Ok(match action {
            Action::Add(arguments) => API.post(&list).form(members.addition(arguments.clone())),
            Action::Change(changes) if members.kind.is_logger() => {
                API.put(own()?).json(&members.logger_change(changes))
            }
            Action::Change(changes) => API.put(own()?).form(members.form(changes)),
            Action::Remove => API.delete(own()?),
            Action::Join(backend) => API.post(own()?.join(path!("/backend/{}", backend))),
            Action::Leave(backend) => API.delete(own()?.join(path!("/backend/{}", backend))),
        })
    }

    /// A rate limiter goes by its id, which is new in each version.
    fn limiter_path(&self, list: &UrlPath, name: &str) -> Result<UrlPath> {
        let listed: Vec<Value> = self.fastly.fetch(API.get(list))?;
        match listed.iter().find(|limiter| text(&limiter["name"]) == name) {
            Some(limiter) => Ok(path!("/rate-limiters/{}", text(&limiter["id"]))),
            None => bail!("version {} has no rate limiter named {name:?}", self.number),
        }
    }
}
