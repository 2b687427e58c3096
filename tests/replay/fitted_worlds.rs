//! Without a config, the world holds any trace with any radius.

use crate::support::replay;

#[test]
fn the_pairs_are_those_within_the_radius_for_any_extent() {
    let shapes: [&[[f32; 2]]; 6] = [
        &[[0.0, 0.0]],
        &[[5.0, -5.0], [5.0, -5.0]],
        &[[0.0, 7.0], [3.0, 7.0], [6.0, 7.0], [9e6, 7.0]],
        &[[1e-12, 0.0], [2e-12, 0.0], [0.0, 0.0]],
        &[[1e12, 1e12], [1e12, 1e12], [1.000_001e12, 1e12]],
        &[[-1e15, -1e15], [9.9e14, 9.9e14], [0.0, 0.0]],
    ];
    for points in shapes {
        let rows = points.iter().enumerate().map(|(id, [x, y])| format!("0,{id},{x:e},{y:e}\n"));
        let trace: String = rows.collect();
        for radius in [0.0_f32, 1e-12, 3.0, 1e7, 1e30] {
            let sees = |[x, y]: &[f32; 2], [u, v]: &[f32; 2]| {
                (x - u) * (x - u) + (y - v) * (y - v) <= radius * radius
            };
            let seen = |from| points.iter().filter(|to| sees(from, to)).count() - 1;
            let enters: usize = points.iter().map(seen).sum();
            replay(&trace, &format!("--radius {radius:e}"))
                .says(&format!("ticks 1, enters {enters}, leaves 0, moves 0, rejected 0"));
        }
        replay(&trace, "").says("rejected 0");
    }
}

#[test]
fn a_position_that_no_world_can_hold_is_rejected() {
    replay("0,1,0,0\n0,2,1e20,0\n0,3,0,1e39", "--radius 1").prints(
        r#"{"line":2,"rejected":"out_of_bounds"}
        {"line":3,"rejected":"not_finite"}"#,
    );
}

#[test]
fn coordinates_too_coarse_for_the_radius_get_a_note() {
    replay("0,1,500000,5400000", "--radius 3").prints("").says("rounded to steps of 0.5");
}
