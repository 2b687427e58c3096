//! Updates, one property at a time.

use ninegrid::{Properties, Update};

macro_rules! for_properties {
    ($($field:ident $setter:ident,)*) => {
        pub fn updated(mut properties: Properties, update: &Update) -> Properties {
            $(properties.$field = update.$field().unwrap_or(properties.$field);)*
            properties
        }

        /// For each property in which the two differ, an update that gives only that one of `to`.
        pub fn differences(from: &Properties, to: &Properties) -> Vec<Update> {
            let all = [$((from.$field != to.$field).then(|| Update::new().$setter(to.$field))),*];
            all.into_iter().flatten().collect()
        }
    };
}

for_properties! {
    view with_view,
    space with_space,
    layers with_layers,
    sees with_sees,
    beacon with_beacon,
    limit with_limit,
    wakes with_wakes,
    moves with_moves,
    range with_range,
    height with_height,
    audience with_audience,
    silent with_silent,
    margin with_margin,
    beacons with_beacons,
    priority with_priority,
    enter_budget with_enter_budget,
    move_budget with_move_budget,
    bandwidth with_bandwidth,
    enter_cost with_enter_cost,
    terrain with_terrain,
    room with_room,
    size with_size,
    linger with_linger,
}
