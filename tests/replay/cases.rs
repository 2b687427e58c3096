//! Each script in `tests/cases` gives its expected output, for any number of bands and inline.

use crate::support::{Case, Folder, cases};

#[test]
fn every_script_gives_its_output() {
    for Case { name, script, config, expected } in cases() {
        let folder = Folder::new().with("script", script).with("world.toml", config);
        for engine in ["--bands 1", "--bands 2", "--bands 5", "--inline"] {
            println!("{name} with {engine}");
            folder.run(&format!("replay script --config world.toml {engine}")).prints(&expected);
        }
    }
}
