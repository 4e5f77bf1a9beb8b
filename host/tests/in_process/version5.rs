use prost::Message;
use tfwasm_protocol::overlay::version5;
use tfwasm_protocol::wire;

#[test]
fn write_only_and_deprecation_move_to_their_new_numbers() {
    let wrap = |field: u8, inner: &[u8]| [&[field << 3 | 2, inner.len() as u8], inner].concat();
    let attribute = [wrap(1, b"token"), vec![10 << 3, 1], wrap(11, b"old")].concat();
    let entry = [wrap(1, b"thing"), wrap(2, &wrap(2, &wrap(2, &attribute)))].concat();
    let converted = wire::SchemaResponse::decode(&version5::schema(&wrap(2, &entry)).unwrap()[..]).unwrap();
    let attribute = &converted.resources["thing"].block.as_ref().unwrap().attributes[0];
    assert_eq!(
        (attribute.name.as_str(), attribute.write_only, attribute.deprecation_message.as_str()),
        ("token", true, "old")
    );
}
