//! Which metrics there are.

use crate::exporter::{Exporter, config};
use crate::sabotage::Saboteur;
use ninegrid::Batch;
use std::collections::BTreeSet;

#[test]
fn the_docs_list_exactly_the_metrics_exported() {
    let exporter = Exporter::new();
    let _engine = exporter.start(config());
    let text = exporter.text();
    let exported: BTreeSet<_> =
        text.lines().filter_map(|line| line.strip_prefix("# TYPE ")?.split_once(' ')).collect();

    // A host's own metrics are held against the page in `stack/`.
    let documented: BTreeSet<_> = include_str!("../../docs/metrics.md")
        .lines()
        .filter(|line| line.starts_with("| `ninegrid_") && !line.starts_with("| `ninegrid_host_"))
        .map(|row| {
            let cells: Vec<_> = row.split('|').map(|cell| cell.trim_matches([' ', '`'])).collect();
            (cells[1], cells[2])
        })
        .collect();
    assert!(exported.contains(&("ninegrid_ticks_total", "counter")));
    assert_eq!(documented, exported);
}

#[test]
fn all_but_the_settings_start_at_zero() {
    let exporter = Exporter::new();
    let _engine = exporter.start(config().with_queue_capacity(999));
    let mut set: Vec<_> = (exporter.samples().into_iter())
        .filter(|&(_, value)| value != 0.0)
        .map(|(series, value)| format!("{series} {value}"))
        .collect();
    set.sort();
    assert_eq!(
        set,
        [
            r#"ninegrid_band_first_row{engine="default",band="1"} 5"#,
            r#"ninegrid_band_placement{engine="default",band="0",host="local"} 1"#,
            r#"ninegrid_band_placement{engine="default",band="1",host="local"} 1"#,
            r#"ninegrid_band_rows{engine="default",band="0"} 5"#,
            r#"ninegrid_band_rows{engine="default",band="1"} 5"#,
            r#"ninegrid_queue_capacity{engine="default"} 999"#,
        ]
    );
}

/// `increase` can't see the step by which a series appears, so an alert would miss the first fault.
#[test]
fn no_series_appears_later() {
    let (exporter, saboteur) = (Exporter::new(), Saboteur::new());
    let engine = exporter.start(saboteur.mark(config()));
    let series = || exporter.samples().into_iter().map(|(series, _)| series).collect();
    let at_start: BTreeSet<_> = series();

    saboteur.kill_band(1, 1);
    engine.tick(Batch::new().add(1, [5.0, 5.0]).add(2, [5.0, 5.0]).remove(3)).unwrap();
    engine.nine_grid_at([5.0, 5.0]).unwrap();
    assert_eq!(series(), at_start);
}

#[test]
fn rates_are_taken_of_counters_alone() {
    let dashboard = include_str!("../../grafana/dashboards/ninegrid.json");
    for queries in [dashboard, include_str!("../../config/prometheus/alerts.yml")] {
        let rated: Vec<_> = (["rate(", "increase("].into_iter())
            .flat_map(|function| queries.split(function).skip(1))
            .map(|rest| rest.split(['{', '[']).next().unwrap())
            .collect();
        assert!(rated.contains(&"ninegrid_commands_total"));
        for metric in rated {
            assert!(metric.ends_with("_total") || metric.ends_with("_bucket"), "{metric}");
        }
    }
}
