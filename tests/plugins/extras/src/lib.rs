//! A type of each kind, on the API of tests/clouds/probe.

use std::time::Duration;

use tfwasm_sdk::prelude::*;
use tfwasm_sdk::{Action, Ephemeral, Function, List, Opened, Page};

const API: Service = Service::new("rest");

pub struct Client;

impl Api for Client {
    fn connect(_: &Value) -> Result<Client> {
        Ok(Client)
    }
}

#[derive(Schema)]
#[tf(resource = "null_note", import = "{id}", identity = "id")]
pub struct Note {
    name: String,
    #[tf(default = "white")]
    colour: String,
    remark: Option<String>,
    #[tf(computed, key)]
    id: String,
}

impl Resource for Note {
    type Api = Client;

    fn create(_: &Client, plan: &NotePlan) -> Result<NoteKey> {
        NoteKey::from_value(
            &API.post("/v1/note")
                .json(&json!({ "name": plan.name, "colour": plan.colour, "remark": plan.remark }))
                .fetch()?,
        )
    }

    fn read(_: &Client, prior: NotePrior) -> Result<Option<Note>> {
        API.get(path!("/v1/note/{}", prior.id)).find()?.as_ref().map(Note::from_value).transpose()
    }

    fn delete(_: &Client, prior: NotePrior) -> Result<()> {
        API.delete(path!("/v1/note/{}", prior.id)).ok().map(drop)
    }
}

impl Update for Note {
    fn update(_: &Client, change: &Change<Note>) -> Result<()> {
        API.patch(path!("/v1/note/{}", change.prior.id)).json(&change.patch()).ok().map(drop)
    }
}

#[derive(Schema)]
#[tf(list = "null_note")]
pub struct Notes {
    colour: Option<String>,
}

impl List for Notes {
    type Api = Client;

    fn page(&self, _: &Client, cursor: Option<&str>) -> Result<Page> {
        let request = self.colour.iter().fold(API.get("/v1/note"), |request, colour| request.query("colour", colour));
        let (notes, next) = request.page::<Json>(Paging::page("page"), cursor)?;
        Ok(Page::new(
            notes.iter().map(|note| (note["name"].as_str().unwrap_or_default(), json!({ "id": note["id"] }))),
            next,
        ))
    }
}

/// An overlay must share a type with its native provider.
#[derive(Schema)]
#[tf(data_source = "null_data_source")]
pub struct Shared {
    #[tf(optional)]
    inputs: BTreeMap<String, String>,
    #[tf(optional, computed)]
    has_computed_default: Option<String>,
    #[tf(computed)]
    outputs: BTreeMap<String, String>,
    #[tf(computed)]
    id: Option<String>,
    #[tf(computed)]
    random: Option<String>,
}

impl DataSource for Shared {
    type Api = Client;

    fn read(_: &Client, SharedPlan { inputs, has_computed_default }: SharedPlan) -> Result<Shared> {
        Ok(Shared { outputs: inputs.clone(), inputs, has_computed_default, id: None, random: None })
    }
}

#[derive(Schema)]
#[tf(ephemeral = "null_lease")]
pub struct Lease {
    /// `write` sends an ordinary write, and `quote` fails with the secret in its message.
    mischief: Option<String>,
    #[tf(computed)]
    key: String,
    #[tf(computed)]
    pin: i64,
}

impl Ephemeral for Lease {
    type Api = Client;

    fn open(_: &Client, LeasePlan { mischief }: LeasePlan) -> Result<Opened<Lease>> {
        let made: Json = API
            .post(if mischief.as_deref() == Some("write") { "/v1/note" } else { "/v1/vault" })
            .json(&json!({}))
            .fetch()?;
        let key = made["issued"].as_str().unwrap_or_default().to_owned();
        log!("got {key}");
        if mischief.is_some() {
            bail!("I got {key}");
        }
        Ok(Opened::leased(
            Lease { mischief, key, pin: 48151623 },
            made["id"].as_str().unwrap_or_default(),
            Some(Duration::ZERO),
        ))
    }

    fn renew(_: &Client, lease: &str) -> Result<Option<Duration>> {
        API.patch(path!("/v1/vault/{}", lease)).json(&json!({})).ok().map(|_| None)
    }

    fn close(_: &Client, lease: &str) -> Result<()> {
        API.delete(path!("/v1/vault/{}", lease)).ok().map(drop)
    }
}

/// Repeats a text. For `request` it tries one, and for `clock` it gives what it can learn.
#[derive(Schema)]
#[tf(function = "repeat")]
pub struct Repeat {
    text: String,
    #[tf(max = 10)]
    count: u32,
}

impl Function for Repeat {
    type Output = String;

    fn call(self) -> Result<String> {
        match self.text.as_str() {
            "" => Err(Error::new("there is nothing to repeat").at("text")),
            "request" => API.get("/v1/note").ok().map(|_| self.text),
            "clock" => Ok(format!("{} {}", host::now().as_millis(), host::random())),
            text => Ok(text.repeat(self.count as usize)),
        }
    }
}

#[derive(Schema)]
#[tf(action = "null_touch")]
pub struct Touch {
    #[tf(default = "/v1/touch", one_of = "/v1/touch, /v1/vault")]
    path: String,
}

impl Action for Touch {
    type Api = Client;

    fn invoke(&self, _: &Client) -> Result<()> {
        host::progress("About to touch");
        API.post(if self.path == "/v1/touch" { "/v1/touch" } else { "/v1/vault" }).json(&json!({})).ok().map(drop)
    }
}

tfwasm_sdk::export! {
    resources: [Note],
    data_sources: [Shared],
    lists: [Notes],
    ephemeral_resources: [Lease],
    functions: [Repeat],
    actions: [Touch],
}
