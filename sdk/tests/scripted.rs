//! Paging, patches and an author's own equivalence, against scripted replies.

use serde::Deserialize;
use tfwasm_sdk::prelude::*;
use tfwasm_sdk::testing::Script;

const API: Service = Service::new("api").error_message("/error/text");

fn lines(api: &Script) -> Vec<String> {
    api.sent().into_iter().map(|sent| sent.line).collect()
}

#[test]
fn every_style_of_paging_reads_to_the_end() {
    let wrapped = |first: Json| vec![first, json!({ "all": [3] })];
    let bare = || vec![json!([1, 2]), json!([3]), json!([])];
    for (paging, replies, queries) in [
        (Paging::page("page"), bare(), vec!["size=2&page=1", "size=2&page=2", "size=2&page=3"]),
        (Paging::offset("skip"), bare(), vec!["size=2", "size=2&skip=2", "size=2&skip=3"]),
        (
            Paging::cursor("after", "/next").items("/all"),
            wrapped(json!({ "all": [1, 2], "next": "a&b" })),
            vec!["size=2", "size=2&after=a%26b"],
        ),
        (
            Paging::next_url("/next").items("/all"),
            wrapped(json!({ "all": [1, 2], "next": "https://elsewhere.example/v1/items?from=3" })),
            vec!["size=2", "from=3"],
        ),
    ] {
        let api = Script::new();
        replies.into_iter().for_each(|reply| _ = api.reply("GET /items", 200, reply));

        assert_eq!(API.get("/items").query("size", 2).all::<i64>(paging).unwrap(), [1, 2, 3]);
        assert_eq!(lines(&api), Vec::from_iter(queries.iter().map(|query| format!("GET /items?{query}"))));
    }
}

#[test]
fn a_link_header_is_followed_only_as_far_as_is_needed() {
    let api = Script::new();
    let links = [("link", r#"</items?page=9>; rel="last", </items?page=2>; rel="next""#)];
    api.reply_with("GET /items", 200, &links, "[1]").reply_with("GET /items?page=2", 200, &links, "[2]");

    assert_eq!(API.get("/items").first(Paging::link(), |item: &i64| *item == 2).unwrap(), Some(2));
}

#[test]
fn a_list_that_goes_round_or_loses_a_page_is_an_error_and_never_gone() {
    for (status, second) in [(200, json!({ "next": "a" })), (404, json!({}))] {
        let api = Script::new();
        api.reply("GET /items", 200, json!({ "next": "a" })).reply("GET /items", status, second);

        let error = API.get("/items").all::<i64>(Paging::cursor("after", "/next").items("/all")).unwrap_err();
        assert!(!error.is_gone(), "{error}");
    }
}

pub struct Client;

impl Api for Client {
    fn connect(_: &Value) -> Result<Client> {
        Ok(Client)
    }
}

fn is_same_colour(one: &str, other: &str) -> bool {
    one.trim_start_matches('#').eq_ignore_ascii_case(other.trim_start_matches('#'))
}

#[derive(Schema, Deserialize)]
#[tf(resource = "acme_label", import = "{id}")]
pub struct Label {
    #[tf(computed, key)]
    id: String,
    #[tf(equivalent = is_same_colour)]
    colour: String,
    note: Option<String>,
    weight: Option<f64>,
    #[tf(write_only)]
    password: Option<String>,
    #[tf(unreturned)]
    password_version: Option<i64>,
}

impl Resource for Label {
    type Api = Client;

    fn create(_: &Client, plan: &LabelPlan) -> Result<LabelKey> {
        let label: Label = API.post("/labels").json(&json!({ "colour": plan.colour })).fetch()?;
        Ok(LabelKey { id: label.id })
    }

    fn read(_: &Client, prior: LabelPrior) -> Result<Option<Label>> {
        API.get(path!("/labels").join_segments(&prior.id)).find()
    }

    fn delete(_: &Client, prior: LabelPrior) -> Result<()> {
        API.delete(path!("/labels/{}", prior.id)).ok().map(drop)
    }
}

impl Update for Label {
    fn update(_: &Client, change: &Change<Label>) -> Result<()> {
        API.patch(path!("/labels/{}", change.prior.id)).json(&change.patch().rename("colour", "color")).ok().map(drop)
    }
}

#[test]
fn a_patch_has_only_what_changed_and_a_secret_in_place_of_its_version() {
    let state = json!({ "id": "7", "colour": "red", "note": "a", "password": "hunter22", "password_version": 1 });
    for (changes, body) in [
        (json!({ "colour": "blue" }), json!({ "color": "blue" })),
        (json!({ "weight": 0.5 }), json!({ "weight": 0.5 })),
        (json!({ "note": null }), json!({ "note": null })),
        (json!({ "password_version": 2 }), json!({ "password": "hunter22" })),
    ] {
        let api = Script::new();
        api.reply("PATCH /labels/7", 200, json!({})).update::<Label>(state.clone(), changes).unwrap();

        assert_eq!(api.sent()[0].json(), body);
    }
}

#[test]
fn a_read_keeps_the_known_spelling_only_where_it_means_the_same() {
    for (live, expected) in [("ffaa00", "#FFAA00"), ("00ff00", "00ff00")] {
        let api = Script::new();
        api.reply("GET /labels/a%20b/c", 200, json!({ "id": "a b/c", "colour": live }));

        let state = api.read::<Label>(json!({ "id": "a b/c", "colour": "#FFAA00" })).unwrap().unwrap();
        assert_eq!(state["colour"], expected);
    }
}

#[test]
fn an_error_leads_with_the_words_of_the_api() {
    let api = Script::new();
    api.reply("POST /labels", 422, json!({ "error": { "text": "no such colour" } }));

    let error = api.create::<Label>(json!({ "colour": "loud" })).unwrap_err();
    assert_eq!(error.message, "the API answered 422: no such colour");
}
