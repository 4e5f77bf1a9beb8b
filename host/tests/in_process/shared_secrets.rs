use serde_json::json;
use tfwasm_core::secrets::Secrets;
use tfwasm_runner::cassette::SharedSecrets;

#[test]
fn a_secret_of_another_process_is_hidden_in_every_part_of_a_record() {
    let (secret, theirs) = ("their-long-secret", Secrets::default());
    theirs.learn(&secret.into());
    let digests = SharedSecrets::new("shop", false).learn(&theirs);
    let answered = |response| json!({ "exchanges": [{ "operation": "GET /", "request": {}, "response": response }] });
    for mut record in [
        json!({ "inputs": { "id": [secret] } }),
        json!({ "plan_notes": { "note": secret } }),
        answered(json!({ "status": 200, "text": format!("key: {secret}") })),
        answered(json!({ "status": 200, "text": format!("<a key='{secret}'/>") })),
        answered(json!({ "status": 200, "headers": { "x-key": secret } })),
    ] {
        (record["kind"], record["type"], record["result"]) = ("read".into(), "thing".into(), json!({}));
        record.as_object_mut().unwrap().entry("inputs").or_insert(json!({}));
        let records = vec![serde_json::from_value(record).unwrap()];
        let (redacted, _) = SharedSecrets::new("shop", false).redact(records, digests.lines().collect()).unwrap();
        let stored = serde_json::to_string(&redacted).unwrap();
        assert!(stored.contains("__secret_1__") && !stored.contains(secret), "{stored}");
    }
}

#[test]
fn only_an_id_that_the_api_chose_gets_a_name_and_later_processes_use_the_same() {
    let (mut first, secrets) = (SharedSecrets::new("shop", false), Secrets::default());
    ["chosen-by-the-api", "chosen-by-the-user"].iter().for_each(|id| secrets.learn(&(*id).into()));
    let mut lines = first.learn(&secrets);
    let record = |kind, inputs, id| {
        let record = json!({ "kind": kind, "type": "thing", "native": true, "inputs": inputs, "result": { "state": { "id": id } } });
        serde_json::from_value(record).unwrap()
    };
    let creates = vec![
        record("create", json!({}), "chosen-by-the-api"),
        record("create", json!({ "config": { "name": "chosen-by-the-user" } }), "chosen-by-the-user"),
    ];

    let (mut records, more) = first.redact(creates, lines.lines().collect()).unwrap();
    lines += &more;
    records.push(record("read", json!({}), "chosen-by-the-api"));
    let (records, _) = SharedSecrets::new("shop", false).redact(records, lines.lines().collect()).unwrap();

    let ids = Vec::from_iter(records.iter().filter_map(|record| record.state()["id"].as_str()));
    assert_eq!(ids, ["__hidden_id_1__", "__secret_1__", "__hidden_id_1__"]);
}

#[test]
fn a_hidden_id_that_the_api_gave_as_a_number_has_one_stand_in_everywhere() {
    let theirs = Secrets::default();
    theirs.learn(&"73915528".into());
    let digests = SharedSecrets::new("shop", false).learn(&theirs);
    let create = |id: u32| {
        let answered = json!({ "status": 200, "json": { "id": id } });
        let exchanges = json!([
            { "operation": "POST /things", "request": { "path": "/things" }, "response": answered },
            { "operation": "GET /things/{id}", "request": { "path": format!("/things/{id}") }, "response": answered },
        ]);
        let result = json!({ "state": { "id": id.to_string() } });
        let record =
            json!({ "kind": "create", "type": "thing", "inputs": {}, "exchanges": exchanges, "result": result });
        serde_json::from_value(record).unwrap()
    };

    let redacted = SharedSecrets::new("shop", false).redact(vec![create(73915528)], digests.lines().collect());

    let record = redacted.unwrap().0.remove(0);
    assert!(!serde_json::to_string(&record).unwrap().contains("73915528"));
    assert_eq!(record.with_stand_ins(), create(64001));
}
