//! `ninegrid world`.

use crate::support::{Folder, SMALL_WORLD};

fn world(config: &str, flags: &str) -> String {
    Folder::new()
        .with("world.toml", config)
        .run(&format!("world --config world.toml {flags}"))
        .stdout
}

#[test]
fn cells_are_listed_under_their_bands() {
    let config = "world = { min_x = -1, max_x = 2, cells_x = 2, min_y = 0, max_y = 8, cells_y = 2 }
                  engine = { bands = 1 }";
    let expected = "\
world: x -1..2, y 0..8 in 2 × 2 cells of 1.5 × 4
band 0: rows 0..1, gids 0..2
  cell 0: x -1..0.5, y 0..4
  cell 1: x 0.5..2, y 0..4
band 1: rows 1..2, gids 2..4
  cell 2: x -1..0.5, y 4..8
  cell 3: x 0.5..2, y 4..8
";
    assert_eq!(world(config, "--bands 2"), expected);
    assert!(world(config, "").contains("band 0: rows 0..2"));
}

#[test]
fn the_default_is_the_small_example() {
    let run = Folder::new().run("world");
    assert_eq!((run.code, run.stdout), (Some(0), world(SMALL_WORLD, "")));
}

#[test]
fn a_large_world_is_cut_short_unless_all_is_asked_for() {
    let square = |cells: u32| SMALL_WORLD.replace("= 5\n", &format!("= {cells}\n"));
    let huge = world(&square(16_384), "--bands 2");
    assert_eq!(huge.lines().count(), 1 + 2 * 4);
    assert!(huge.contains("… 134217726 more") && huge.contains("cell 268435455: "));
    assert_eq!(world(&square(40), "--bands 2 --all").lines().count(), 1 + 2 + 1600);
}

#[test]
fn zero_bands_are_refused() {
    Folder::new().run("world --bands 0").fails_with("1..=256");
}
