//! Cells, gids, nine-grids and dumps.

use crate::{
    oracle::Axis,
    support::{config, for_seeds, start},
};
use ninegrid::{Gid, Grid, Position};

#[test]
fn zinxs_own_map_has_its_cells_where_they_belong() {
    let grid = Grid::new(85.0..410.0, 10, 75.0..400.0, 20).unwrap();
    assert_eq!((grid.cell_width(), grid.cell_height()), (32.5, 16.25));
    assert_eq!(grid.gid_at([405.0, 100.0]), Some(Gid(19)));
    assert_eq!(grid.gid_at([100.0, 395.0]), Some(Gid(190)));
    assert_eq!(grid.cell_bounds(Gid(11)).unwrap().to_string(), "x 117.5..150, y 91.25..107.5");
    for outside in [[84.9, 100.0], [410.0, 100.0], [100.0, 400.0], [f32::NAN, 100.0]] {
        assert_eq!(grid.gid_at(outside), None);
    }
    assert!(grid.cell_bounds(Gid(200)).is_none() && grid.nine_grid(Gid(200)).is_none());
}

#[test]
fn a_nine_grid_rises_and_never_wraps() {
    let nine = |columns, rows, gid| {
        let grid = Grid::new(0.0..1.0, columns, 0.0..1.0, rows).unwrap();
        grid.nine_grid(Gid(gid)).unwrap().map(|gid| gid.0).collect::<Vec<_>>()
    };
    assert_eq!(nine(5, 5, 12), [6, 7, 8, 11, 12, 13, 16, 17, 18]);
    assert_eq!(nine(5, 5, 9), [3, 4, 8, 9, 13, 14]);
    assert_eq!(nine(5, 5, 20), [15, 16, 20, 21]);
    assert_eq!(nine(1, 5, 2), [1, 2, 3]);
    assert_eq!(nine(1, 1, 0), [0]);
}

#[test]
fn cell_borders_are_exact_to_the_last_bit() {
    for_seeds(300, |seed| {
        let mut rng = fastrand::Rng::with_seed(seed);
        let min = (rng.f32() - 0.7) * 10f32.powi(rng.i32(-1..6));
        let axis = Axis {
            min,
            max: min + (1.0 + min.abs()) * (0.1 + 3.0 * rng.f32()),
            cells: rng.u32(1..300),
        };
        let grid = Grid::new(axis.min..axis.max, axis.cells, 0.0..1.0, 1).unwrap();
        for k in 0..axis.cells {
            let (low, high) = (axis.edge(k), axis.edge(k + 1));
            assert_eq!(grid.cell_bounds(Gid(k)).unwrap().x, low..high);
            assert_eq!([low, high.next_down()].map(|x| grid.gid_at([x, 0.5])), [Some(Gid(k)); 2]);
        }
    });
}

#[test]
fn an_impossible_grid_names_the_number_at_fault() {
    for (x, cells_x, named) in [
        (0.0..0.0, 1, "max_x"),
        (f32::NAN..1.0, 1, "min_x"),
        (0.0..f32::INFINITY, 1, "max_x"),
        (0.0..1.0, 0, "cells_x"),
        (0.0..1e9, u32::MAX, "cells_x"),
        (1e8..1.000_001e8, 1000, "too finely"),
    ] {
        let error = Grid::new(x, cells_x, 0.0..1.0, 1).unwrap_err().to_string();
        assert!(error.contains(named), "{error}");
    }
}

#[test]
fn an_entity_added_by_gid_stands_at_the_centre() {
    let engine = start(config());
    engine.add(1, Gid(12)).unwrap();
    assert_eq!(engine.get(1).unwrap().position, Position::new(250.0, 150.0));
    assert!(engine.remove_at(1, Gid(13)).is_err());
    engine.remove_at(1, [299.0, 100.0]).unwrap();
}

#[test]
fn dumps_show_bounds_and_members() {
    let engine = start(config());
    engine.add(9, [150.0, 50.0]).unwrap();
    engine.add(4, [160.0, 50.0]).unwrap();
    engine.add_with(5, Gid(99), ninegrid::Properties::new().with_space(3)).unwrap();
    let cell = "cell 1: x 100..200, y 0..100, members [4, 9]";
    assert_eq!(engine.dump_cell([199.0, 0.0], 0).unwrap().to_string(), cell);
    let world = [
        "world: x 0..1000, y 0..1000 in 10 × 10 cells of 100 × 100",
        "band 0: rows 0..5",
        "band 1: rows 5..10",
        cell,
        "cell 99 of space 3: x 900..1000, y 900..1000, members [5]",
    ];
    assert_eq!(engine.dump().unwrap().to_string(), world.join("\n"));
}
