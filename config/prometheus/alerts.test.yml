# promtool test rules config/prometheus/alerts.test.yml
#
# Each test has one instance that must fire and others, close to it, that must not. Samples are a
# minute apart, so a busy time that rises by 57 is 95%.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - name: a process that stays down, but not one that misses a scrape
    interval: 1m
    input_series:
      - series: up{instance="down", job="ninegrid"}
        values: 1 0x5
      - series: up{instance="blip", job="ninegrid"}
        values: 1 1 1 1 0 1
      - series: up{instance="other", job="other"}
        values: 0x5
    alert_rule_test:
      - { eval_time: 2m, alertname: NinegridDown, exp_alerts: [] }
      - eval_time: 4m
        alertname: NinegridDown
        exp_alerts:
          - exp_labels: { severity: critical, job: ninegrid, instance: down }
            exp_annotations: { summary: "down doesn't answer scrapes." }

  - name: 2% of ticks over the budget, but not 0.5% or no ticks at all
    interval: 1m
    input_series:
      - series: ninegrid_tick_duration_seconds_bucket{engine="w", instance="slow", le="0.05"}
        values: 0+980x15
      - series: ninegrid_tick_duration_seconds_bucket{engine="w", instance="slow", le="0.1"}
        values: 0+1000x15
      - series: ninegrid_tick_duration_seconds_bucket{engine="w", instance="slow", le="+Inf"}
        values: 0+1000x15
      - series: ninegrid_tick_duration_seconds_bucket{engine="w", instance="fast", le="0.05"}
        values: 0+995x15
      - series: ninegrid_tick_duration_seconds_bucket{engine="w", instance="fast", le="0.1"}
        values: 0+1000x15
      - series: ninegrid_tick_duration_seconds_bucket{engine="w", instance="fast", le="+Inf"}
        values: 0+1000x15
      - series: ninegrid_tick_duration_seconds_bucket{engine="w", instance="idle", le="0.05"}
        values: 0+0x15
      - series: ninegrid_tick_duration_seconds_bucket{engine="w", instance="idle", le="0.1"}
        values: 0+0x15
      - series: ninegrid_tick_duration_seconds_bucket{engine="w", instance="idle", le="+Inf"}
        values: 0+0x15
    alert_rule_test:
      - { eval_time: 4m, alertname: NinegridSlowTicks, exp_alerts: [] }
      - eval_time: 10m
        alertname: NinegridSlowTicks
        exp_alerts:
          - exp_labels: { severity: warning, engine: w, instance: slow }
            exp_annotations: { summary: "The tick p99 of w is 75ms." }

  - name: uneven bands under load, but not even or lightly loaded ones, or one that has gone
    interval: 1m
    input_series:
      - series: ninegrid_band_busy_seconds{engine="w", instance="uneven", band="0"}
        values: 0+48x15
      - series: ninegrid_band_busy_seconds{engine="w", instance="uneven", band="1"}
        values: 0+12x15
      - series: ninegrid_band_busy_seconds{engine="w", instance="even", band="0"}
        values: 0+48x15
      - series: ninegrid_band_busy_seconds{engine="w", instance="even", band="1"}
        values: 0+24x15
      - series: ninegrid_band_busy_seconds{engine="w", instance="light", band="0"}
        values: 0+24x15
      - series: ninegrid_band_busy_seconds{engine="w", instance="light", band="1"}
        values: 0+1x15
      - series: ninegrid_band_busy_seconds{engine="w", instance="shrunk", band="0"}
        values: 0+48x15
      - series: ninegrid_band_busy_seconds{engine="w", instance="shrunk", band="1"}
        values: 0x15
      - series: ninegrid_band_placement{engine="w", instance="uneven", band="0", host="local"}
        values: 1x15
      - series: ninegrid_band_placement{engine="w", instance="uneven", band="1", host="local"}
        values: 1x15
      - series: ninegrid_band_placement{engine="w", instance="even", band="0", host="local"}
        values: 1x15
      - series: ninegrid_band_placement{engine="w", instance="even", band="1", host="local"}
        values: 1x15
      - series: ninegrid_band_placement{engine="w", instance="light", band="0", host="local"}
        values: 1x15
      - series: ninegrid_band_placement{engine="w", instance="light", band="1", host="local"}
        values: 1x15
      - series: ninegrid_band_placement{engine="w", instance="shrunk", band="0", host="local"}
        values: 1x15
      - series: ninegrid_band_placement{engine="w", instance="shrunk", band="1", host="local"}
        values: 0x15
    alert_rule_test:
      - { eval_time: 9m, alertname: NinegridBandImbalance, exp_alerts: [] }
      - eval_time: 15m
        alertname: NinegridBandImbalance
        exp_alerts:
          - exp_labels: { severity: warning, engine: w, instance: uneven }
            exp_annotations: { summary: "The busiest band of w works 1.6 times the average." }

  - name: one restart for ten minutes, but not an old one or a counter reset
    interval: 1m
    input_series:
      - series: ninegrid_band_restarts_total{engine="w", instance="faulty", band="0"}
        values: 0x20
      - series: ninegrid_band_restarts_total{engine="w", instance="faulty", band="1"}
        values: 0 0 0 1x17
      - series: ninegrid_band_restarts_total{engine="w", instance="reset", band="0"}
        values: 3 3 3 0x17
    alert_rule_test:
      - { eval_time: 2m, alertname: NinegridBandRestarts, exp_alerts: [] }
      - eval_time: 4m
        alertname: NinegridBandRestarts
        exp_alerts:
          - exp_labels: { severity: warning, engine: w, instance: faulty, band: "1" }
            exp_annotations: { summary: "Band 1 of w was rebuilt after a fault." }
      - { eval_time: 15m, alertname: NinegridBandRestarts, exp_alerts: [] }

  - name: a band at 95%, but not two at 85%
    interval: 1m
    input_series:
      - series: ninegrid_band_busy_seconds{engine="w", instance="full", band="0"}
        values: 0+6x15
      - series: ninegrid_band_busy_seconds{engine="w", instance="full", band="1"}
        values: 0+57x15
      - series: ninegrid_band_busy_seconds{engine="w", instance="busy", band="0"}
        values: 0+51x15
      - series: ninegrid_band_busy_seconds{engine="w", instance="busy", band="1"}
        values: 0+51x15
    alert_rule_test:
      - { eval_time: 4m, alertname: NinegridBandSaturated, exp_alerts: [] }
      - eval_time: 10m
        alertname: NinegridBandSaturated
        exp_alerts:
          - exp_labels: { severity: warning, engine: w, instance: full }
            exp_annotations: { summary: "A band of w works 95% of the time." }

  - name: a coordinator at 95%, but not at 85% or after a restart
    interval: 1m
    input_series:
      - series: ninegrid_coordinator_busy_seconds{engine="w", instance="full"}
        values: 0+57x15
      - series: ninegrid_coordinator_busy_seconds{engine="w", instance="busy"}
        values: 0+51x15
      - series: ninegrid_coordinator_busy_seconds{engine="w", instance="reset"}
        values: 9000+30x6 0+30x8
    alert_rule_test:
      - { eval_time: 4m, alertname: NinegridCoordinatorSaturated, exp_alerts: [] }
      - eval_time: 10m
        alertname: NinegridCoordinatorSaturated
        exp_alerts:
          - exp_labels: { severity: warning, engine: w, instance: full }
            exp_annotations: { summary: "The coordinator of w works 95% of the time." }

  - name: a queue that keeps filling, but not one burst
    interval: 1m
    input_series:
      - series: ninegrid_queue_full_total{engine="w", instance="full"}
        values: 0+5x15
      - series: ninegrid_queue_full_total{engine="w", instance="burst"}
        values: 0x8 900x6
    alert_rule_test:
      - { eval_time: 4m, alertname: NinegridQueueFull, exp_alerts: [] }
      - eval_time: 10m
        alertname: NinegridQueueFull
        exp_alerts:
          - exp_labels: { severity: warning, engine: w, instance: full }
            exp_annotations: { summary: "Callers of w keep finding its queue full." }

  - name: 2% rejected over two reasons, but not 0.8% or an idle engine
    interval: 1m
    input_series:
      - series: ninegrid_commands_total{engine="w", instance="buggy", kind="move"}
        values: 0+1000x15
      - series: ninegrid_queries_total{engine="w", instance="buggy", kind="cell"}
        values: 0+0x15
      - series: ninegrid_rejections_total{engine="w", instance="buggy", reason="out_of_bounds"}
        values: 0+10x15
      - series: ninegrid_rejections_total{engine="w", instance="buggy", reason="unknown_entity"}
        values: 0+10x15
      - series: ninegrid_commands_total{engine="w", instance="fine", kind="move"}
        values: 0+500x15
      - series: ninegrid_queries_total{engine="w", instance="fine", kind="cell"}
        values: 0+500x15
      - series: ninegrid_rejections_total{engine="w", instance="fine", reason="out_of_bounds"}
        values: 0+8x15
      - series: ninegrid_commands_total{engine="w", instance="idle", kind="move"}
        values: 0+0x15
      - series: ninegrid_queries_total{engine="w", instance="idle", kind="cell"}
        values: 0+0x15
      - series: ninegrid_rejections_total{engine="w", instance="idle", reason="out_of_bounds"}
        values: 0+0x15
    alert_rule_test:
      - { eval_time: 4m, alertname: NinegridRejections, exp_alerts: [] }
      - eval_time: 10m
        alertname: NinegridRejections
        exp_alerts:
          - exp_labels: { severity: warning, engine: w, instance: buggy }
            exp_annotations: { summary: "w rejects 2% of its commands and queries." }

  - name: one refused tick for five minutes, but not an old one
    interval: 1m
    input_series:
      - series: ninegrid_refused_ticks_total{engine="w", instance="crowded", limit="max_pairs"}
        values: 0 0 0 1x12
      - series: ninegrid_refused_ticks_total{engine="w", instance="calm", limit="max_pairs"}
        values: 4x15
    alert_rule_test:
      - { eval_time: 2m, alertname: NinegridRefusedTicks, exp_alerts: [] }
      - eval_time: 4m
        alertname: NinegridRefusedTicks
        exp_alerts:
          - exp_labels: { severity: critical, engine: w, instance: crowded, limit: max_pairs }
            exp_annotations: { summary: "w refused a tick for passing max_pairs." }
      - { eval_time: 10m, alertname: NinegridRefusedTicks, exp_alerts: [] }

  - name: waits of 30 ticks, but not of 15 or none at all
    interval: 1m
    input_series:
      - series: ninegrid_waited_ticks_total{engine="w", instance="slow", kind="enter"}
        values: 0+3000x15
      - series: ninegrid_late_events_total{engine="w", instance="slow", kind="enter"}
        values: 0+100x15
      - series: ninegrid_waited_ticks_total{engine="w", instance="slow", kind="moved"}
        values: 0+15000x15
      - series: ninegrid_late_events_total{engine="w", instance="slow", kind="moved"}
        values: 0+1000x15
      - series: ninegrid_waited_ticks_total{engine="w", instance="idle", kind="enter"}
        values: 0x15
      - series: ninegrid_late_events_total{engine="w", instance="idle", kind="enter"}
        values: 0x15
    alert_rule_test:
      - { eval_time: 9m, alertname: NinegridLongWaits, exp_alerts: [] }
      - eval_time: 15m
        alertname: NinegridLongWaits
        exp_alerts:
          - exp_labels: { severity: warning, engine: w, instance: slow, kind: enter }
            exp_annotations: { summary: "Late enter events of w wait 30 ticks for a budget." }

  - name: a subscriber that keeps falling behind, but not one stall
    interval: 1m
    input_series:
      - series: ninegrid_missed_ticks_total{engine="w", instance="behind"}
        values: 0+5x15
      - series: ninegrid_missed_ticks_total{engine="w", instance="stall"}
        values: 0x8 40x6
    alert_rule_test:
      - { eval_time: 4m, alertname: NinegridMissedTicks, exp_alerts: [] }
      - eval_time: 10m
        alertname: NinegridMissedTicks
        exp_alerts:
          - exp_labels: { severity: warning, engine: w, instance: behind }
            exp_annotations: { summary: "A subscriber of w keeps falling behind." }
