//! Each script in `tests/cases` gives its expected output, for any number of bands and inline.

use crate::support::{Folder, in_project};
use std::fs;

fn check_all(group: &str, at_least: usize) {
    let files = fs::read_dir(in_project("tests/cases").join(group)).unwrap();
    let scripts: Vec<_> = files
        .map(|entry| entry.unwrap().path())
        .filter(|path| path.extension().is_some_and(|extension| extension == "jsonl"))
        .collect();
    assert!(scripts.len() >= at_least);
    for script in scripts {
        let read = |extension| fs::read_to_string(script.with_extension(extension)).unwrap();
        let name = script.file_name().unwrap().to_str().unwrap();
        let folder = Folder::new().with(name, read("jsonl")).with("world.toml", read("toml"));
        for engine in ["--bands 1", "--bands 2", "--bands 5", "--inline"] {
            println!("{name} with {engine}");
            let args = format!("replay {name} --config world.toml {engine}");
            folder.run(&args).prints(&read("expected"));
        }
    }
}

#[test]
fn grid_cases() {
    check_all("grid", 12);
}

#[test]
fn view_cases() {
    check_all("views", 14);
}
