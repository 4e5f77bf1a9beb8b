//! The cassette format.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use tfwasm_core::limits;
use tfwasm_system::unix::Access;

use anyhow::{Context, Result, ensure};
use base64::prelude::*;
use serde::{Deserialize, Serialize};
use tfwasm_core::codec::json;
use tfwasm_core::diagnostic::{Diagnostic, Failure};
use tfwasm_core::http::{Request, Response};
use tfwasm_core::operation::{Inputs, Kind, Operation, Outcome};
use tfwasm_core::secrets::{Secrets, in_text_parts};
use tfwasm_model::Value;
use tfwasm_system::files;

pub const FORMAT: u32 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Origin {
    Live,
    /// A server on the same machine, of which no more is known.
    Local,
    /// Someone else's software that plays the API.
    Emulator,
    /// The plugin author's own fake.
    Fake,
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Cassette {
    pub format: u32,
    pub origin: Origin,
    pub operations: Vec<Record>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Record {
    pub kind: Kind,
    #[serde(rename = "type")]
    pub type_name: String,
    /// A native provider answered, so there is only a result.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub native: bool,
    /// Of a read: the last moment of its command at which it gave this result.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub until: u64,
    pub inputs: Inputs,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub exchanges: Vec<Exchange>,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub facts: BTreeMap<String, Fact>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub clock: Vec<u64>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub random: Vec<Bits>,
    /// A delete asked whether it was half of a replacement, and it was.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub replacement: bool,
    /// Those that it asked for and got.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub plan_notes: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub stopped: Option<Stopped>,
    /// Of a native provider: the result is the prior state.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unchanged: bool,
    /// Of a native provider: it asked Terraform to bear with the legacy SDK's habits.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub legacy: bool,
    pub result: Outcome,
}

fn is_zero(moment: &u64) -> bool {
    *moment == 0
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Fact {
    Value(Option<String>),
    Failure(Failure),
}

impl Fact {
    pub fn answer(&self) -> Result<Option<String>, Failure> {
        match self.clone() {
            Fact::Value(value) => Ok(value),
            Fact::Failure(failure) => Err(failure),
        }
    }
}

/// In hex, since many JSON tools round a number of 64 bits.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Bits(pub u64);

impl TryFrom<String> for Bits {
    type Error = std::num::ParseIntError;

    fn try_from(digits: String) -> Result<Bits, Self::Error> {
        u64::from_str_radix(&digits, 16).map(Bits)
    }
}

impl From<Bits> for String {
    fn from(bits: Bits) -> String {
        format!("{:016x}", bits.0)
    }
}

/// A wait that was interrupted or timed out.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Stopped {
    pub after_waits: usize,
    pub failure: Failure,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Exchange {
    /// As the manifest grants it.
    pub operation: String,
    pub request: Value,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub response: Option<Answer>,
    /// What a listing would have answered with, where that differs. Only `check` uses it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub listed: Option<Answer>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub failure: Option<Failure>,
}

/// A response, with its body in one of three forms.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Answer {
    pub status: u16,
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub headers: BTreeMap<String, String>,
    #[serde(default, skip_serializing_if = "Value::is_null")]
    pub json: Value,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub text: String,
    #[serde(default, skip_serializing_if = "String::is_empty")]
    pub base64: String,
}

fn structured(body: &[u8]) -> Option<Value> {
    matches!(body.trim_ascii_start().first(), Some(b'[' | b'{')).then(|| json::parse(body).ok())?
}

impl Answer {
    pub fn of(response: &Response) -> Answer {
        let json = structured(&response.body).unwrap_or_default();
        let (text, base64) = match std::str::from_utf8(&response.body) {
            _ if !json.is_null() => Default::default(),
            Ok(text) => (text.into(), String::new()),
            Err(_) => (String::new(), BASE64_STANDARD.encode(&response.body)),
        };
        Answer { status: response.status, headers: response.headers.clone(), json, text, base64 }
    }

    pub fn response(&self) -> Result<Response> {
        let body = match () {
            _ if !self.json.is_null() => json::print(&self.json)?.into_bytes(),
            _ if !self.base64.is_empty() => BASE64_STANDARD.decode(&self.base64)?,
            _ => self.text.clone().into_bytes(),
        };
        Ok(Response { status: self.status, headers: self.headers.clone(), body })
    }
}

impl Exchange {
    pub fn answer(&self) -> Result<Response, Failure> {
        match &self.response {
            Some(answer) => Ok(answer.response()?),
            None => Err(self
                .failure
                .clone()
                .unwrap_or_else(|| Failure::new("The recording has no answer to this request."))),
        }
    }
}

/// A request in the form in which it is stored and compared, so that neither order nor escaping matters.
pub fn request_value(request: &Request) -> Value {
    let fields = |pairs: &mut dyn Iterator<Item = (String, String)>| {
        let mut grouped: BTreeMap<String, Vec<Value>> = BTreeMap::new();
        pairs.for_each(|(name, value)| grouped.entry(name).or_default().push(value.into()));
        grouped
            .into_iter()
            .map(|(name, mut all)| (name, if all.len() == 1 { all.remove(0) } else { Value::List(all) }))
            .collect::<Value>()
    };
    let mut headers = request.headers.clone();
    let is_form = headers.remove("content-type").is_some_and(|kind| kind == "application/x-www-form-urlencoded");
    let body = match (structured(&request.body), std::str::from_utf8(&request.body)) {
        _ if is_form => ("form", fields(&mut form_urlencoded::parse(&request.body).into_owned())),
        (Some(json), _) => ("json", json),
        (_, Ok(text)) => ("text", text.into()),
        _ => ("base64", BASE64_STANDARD.encode(&request.body).into()),
    };
    let parts = [
        ("service", request.service.as_str().into()),
        ("region", request.region.clone().into()),
        ("method", request.method.as_str().into()),
        ("path", percent_encoding::percent_decode_str(&request.path).decode_utf8_lossy().as_ref().into()),
        ("query", fields(&mut request.query.iter().cloned())),
        ("headers", fields(&mut headers.into_iter())),
        body,
    ];
    parts
        .into_iter()
        .filter(|(name, part)| *name == "json" || !part.is_empty())
        .map(|(name, part)| (name.to_owned(), part))
        .collect()
}

/// A missing key reads as null, so leaving those out loses nothing.
pub fn without_nulls(value: &Value) -> Value {
    match value {
        Value::Map(entries) => entries
            .iter()
            .filter(|(_, item)| !item.is_null())
            .map(|(key, item)| (key.clone(), without_nulls(item)))
            .collect(),
        Value::List(items) => items.iter().map(without_nulls).collect(),
        other => other.clone(),
    }
}

impl Record {
    pub fn new(Operation { kind, type_name, inputs }: Operation, result: Outcome) -> Record {
        Record {
            kind,
            type_name,
            inputs,
            exchanges: Vec::new(),
            facts: BTreeMap::new(),
            clock: Vec::new(),
            random: Vec::new(),
            replacement: false,
            plan_notes: BTreeMap::new(),
            stopped: None,
            native: false,
            until: 0,
            unchanged: false,
            legacy: false,
            result,
        }
    }

    /// Whether a plugin can be run on it.
    pub fn is_of_a_plugin(&self) -> bool {
        !self.native && !matches!(self.kind, Kind::Configure | Kind::Fact | Kind::Open)
    }

    /// The object after it.
    pub fn state(&self) -> &Value {
        if self.unchanged { &self.inputs.prior } else { &self.result.state }
    }

    /// Of an open, only the shape of the result is kept. Its arguments may be ephemeral too.
    pub fn without_ephemeral_values(self) -> Record {
        // Far from the numbers that the recorder gives out.
        let own = Secrets::numbered_after(1000);
        own.learn(&self.inputs.config);
        let hidden = |(name, value): (&String, &Value)| {
            let as_text =
                |leaf: &Value| if let Value::Number(number) = leaf { number.as_str().into() } else { leaf.clone() };
            let value =
                if self.inputs.config[name].is_null() { value.map_leaves(&mut { as_text }) } else { value.clone() };
            own.learn(&value);
            (name.clone(), value)
        };
        let state = if self.result.state.is_null() {
            Value::Null
        } else {
            self.result.state.entries().iter().map(hidden).collect()
        };
        let bare = Record::new(
            Operation::new(self.kind, &self.type_name, self.inputs.clone()),
            Outcome { state, ..self.result },
        );
        Record { native: self.native, ..bare }.redacted(&own)
    }

    pub fn redacted(mut self, secrets: &Secrets) -> Record {
        // Only a schema can tell which of a native provider's nulls say nothing.
        let stored = |value: &Value| {
            if self.native { secrets.redact_value(value) } else { without_nulls(&secrets.redact_value(value)) }
        };
        self.inputs = self.inputs.map(stored);
        self.result.state = stored(&self.result.state);
        self.result.diagnostics.iter_mut().for_each(|Diagnostic { summary, detail, .. }| {
            (*summary, *detail) = (secrets.redact_data(summary), secrets.redact(detail))
        });
        self.plan_notes.values_mut().for_each(|note| *note = secrets.redact_data(note));
        self.exchanges.iter_mut().for_each(|exchange| exchange.redact(secrets));
        self
    }
}

impl Exchange {
    fn redact(&mut self, secrets: &Secrets) {
        let binary = self.request.take("base64");
        self.request = secrets.redact_value(&self.request);
        if let Some(packed) = binary.as_str() {
            self.request.set("base64", in_packed_text(packed, |text| secrets.redact_data(text)));
        }
        if let Some(failure) = &mut self.failure {
            failure.message = secrets.redact(&failure.message);
        }
        self.response.iter_mut().chain(&mut self.listed).for_each(|answer| answer.redact(secrets));
    }
}

impl Answer {
    fn redact(&mut self, secrets: &Secrets) {
        let Answer { status, headers, json, text, base64 } = self;
        // A refusal may quote a secret in the middle of a sentence, however short that is.
        let redact = |text: &str| {
            if *status >= 400 && text.contains(' ') { secrets.redact(text) } else { secrets.redact_data(text) }
        };
        *json = secrets.redact_leaves(json, redact);
        headers.values_mut().chain([text]).for_each(|text| *text = redact(text));
        *base64 = in_packed_text(base64, redact);
    }
}

/// Changes the text inside a body that is stored as base64.
pub fn in_packed_text(packed: &str, change: impl Fn(&str) -> String) -> String {
    BASE64_STANDARD
        .decode(packed)
        .map_or_else(|_| packed.into(), |bytes| BASE64_STANDARD.encode(in_text_parts(&bytes, change)))
}

/// A provider's files in a cassette's folder: the finished one, and the one that operations are appended to.
pub fn files_of(folder: &Path, provider: &str) -> [PathBuf; 2] {
    ["json", "unfinished"].map(|ending| folder.join(format!("{provider}.{ending}")))
}

impl Cassette {
    pub fn save(&self, folder: &Path, provider: &str) -> Result<()> {
        let mut bytes = serde_json::to_vec_pretty(self)?;
        // Indentation must not take it past the limit, nor use up the room of operations still to come.
        if bytes.len() as u64 > limits::FILE_BYTES / 2 {
            bytes = serde_json::to_vec(self)?;
        }
        bytes.push(b'\n');
        files::replace_with(Access::Owner, &files_of(folder, provider)[0], &bytes)
    }

    /// Reads a cassette, with the operations that an interrupted recording had finished.
    pub fn load(folder: &Path, provider: &str) -> Result<Cassette> {
        let [finished, unfinished] = files_of(folder, provider);
        let damaged =
            |file: &Path| format!("the cassette {} cannot be used; restore it or record it again", file.display());
        let mut cassette: Cassette = files::read_text(&finished)
            .and_then(|text| files::parse_json(&text, FORMAT))
            .with_context(|| damaged(&finished))?;
        if unfinished.exists() {
            let lines = files::read(&unfinished)?;
            // A last line with no end was being written when the process died.
            for line in lines.split_inclusive(|byte| *byte == b'\n').filter(|line| line.ends_with(b"\n")) {
                cassette.operations.push(serde_json::from_slice(line).with_context(|| damaged(&unfinished))?);
            }
        }
        for record in &cassette.operations {
            for exchange in &record.exchanges {
                let check = || {
                    ensure!(
                        exchange.response.is_some() != exchange.failure.is_some(),
                        "it needs either `response` or `failure`"
                    );
                    exchange.response.as_ref().map(Answer::response).transpose()
                };
                check()
                    .with_context(|| format!("an exchange of {} {}", record.kind.verb(), record.type_name))
                    .with_context(|| damaged(&finished))?;
            }
        }
        Ok(cassette)
    }
}
