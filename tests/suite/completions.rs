use crate::support::World;

#[test]
fn completions_name_the_commands() {
    let checkout = World::new().machine("a").init("app");
    assert!(checkout.ok("completions bash").stdout.contains("completions"));
    assert_eq!(checkout.run("completions no-such-shell").code, 2);
}
