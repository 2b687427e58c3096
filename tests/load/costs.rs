//! A config's `costs`, which a scenario shares with the engine.

use crate::run::{Folder, WORLD, ninegrid, scenario};
use ninegrid::Config;

#[test]
fn a_bad_cost_names_the_file_the_key_and_what_is_allowed() {
    let folder = Folder::new();
    for (costs, key, allowed) in [
        ("{ entre = 5 }", "entre", "`enter`, `leave`, `move`, `touch`, `jump`, `signal`, `cell`"),
        ("{ touch = -1 }", "touch", "expected u32"),
        ("{ cell = 4294967296 }", "cell", "expected u32"),
        ("{ move = 1.5 }", "move", "expected u32"),
    ] {
        let view = format!("[view]\ncosts = {costs}\n");
        let mut world = ninegrid();
        world.0.arg("world");
        let world = world.with("--config", folder.write("world.toml", format!("{WORLD}{view}")));
        let load = scenario(&folder, &format!("{view}[[population]]\ncount = 1"), "");
        for (run, file) in [(world, "world.toml"), (load, "scenario.toml")] {
            let message = run.fails_with(allowed);
            assert!(message.contains(file) && message.contains(key), "{message}");
        }
    }
}

#[test]
fn a_config_with_costs_and_tiers_goes_to_toml_and_back() {
    let view = "[view]\ncosts = { move = 7, cell = 1024 }\ntiers = [{ beyond = 30, every = 2 }]";
    let config = Config::from_toml(&format!("{WORLD}{view}")).unwrap();
    assert_eq!((config.costs().r#move, config.costs().enter), (7, 64));
    assert_eq!(Config::from_toml(&toml::to_string(&config).unwrap()).unwrap(), config);
}
