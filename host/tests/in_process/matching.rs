use tfwasm_model::Value;
use tfwasm_runner::cassette::matching::Bindings;

#[test]
fn the_values_of_interchangeable_instances_are_swapped_inside_text_but_not_inside_words() {
    let interchangeable = ["192.0.2.1", "192.0.2.2", "7", "8"].map(String::from).into();
    let list = |texts: &[&str]| texts.iter().copied().map(Value::from).collect::<Value>();
    let mut bindings = Bindings::default();
    assert!(bindings.unify(&list(&["192.0.2.1", "/apps/7"]), &list(&["192.0.2.2", "/apps/8"]), &interchangeable));
    assert_eq!(
        bindings.restore(&list(&["192.0.2.1/32", "192.0.2.12", "192.0.2.2", "/apps/7/ips"])),
        list(&["192.0.2.2/32", "192.0.2.12", "192.0.2.1", "/apps/8/ips"])
    );
    assert!(!Bindings::default().unify(&"1.7".into(), &"1.8".into(), &interchangeable));
}
