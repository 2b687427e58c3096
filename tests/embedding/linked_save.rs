//! A snapshot that is saved to a symbolic link.
#![cfg(unix)]

use ninegrid::{Batch, Config, Grid, InlineEngine, Snapshot};
use std::{
    fs::{self, Permissions},
    os::unix::fs::{PermissionsExt, symlink},
};

fn engine() -> InlineEngine {
    InlineEngine::start(Config::new(Grid::new(0.0..1.0, 1, 0.0..1.0, 1).unwrap())).unwrap()
}

#[test]
fn goes_to_the_file_at_the_end_of_the_links_which_keeps_its_mode() {
    let (folder, mut engine) = (tempfile::tempdir().unwrap(), engine());
    let [first, second, file] =
        ["first", "disk/second", "disk/world"].map(|name| folder.path().join(name));
    fs::create_dir(folder.path().join("disk")).unwrap();
    symlink("disk/second", &first).and(symlink("world", &second)).unwrap();

    engine.snapshot().save(&first).unwrap();
    assert_eq!(Snapshot::load(&file).unwrap().tick(), 0);
    fs::set_permissions(&file, Permissions::from_mode(0o640)).unwrap();
    engine.tick(&mut Batch::new()).unwrap();
    engine.snapshot().save(&first).unwrap();

    assert!(first.is_symlink() && second.is_symlink());
    assert_eq!(Snapshot::load(&file).unwrap().tick(), 1);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
}

#[test]
fn a_loop_of_links_is_an_error() {
    let folder = tempfile::tempdir().unwrap();
    let link = folder.path().join("world");
    symlink("world", &link).unwrap();
    assert!(engine().snapshot().save(&link).is_err() && link.is_symlink());
}
