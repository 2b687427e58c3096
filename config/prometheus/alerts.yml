# Sums use `without`, so an alert keeps `engine`, `instance` and any labels of your own.
groups:
  - name: ninegrid
    rules:
      - alert: NinegridDown
        expr: up{job="ninegrid"} == 0
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.instance }} doesn't answer scrapes."

      # 50 ms is the whole budget at 20 ticks a second. Set your own.
      - alert: NinegridSlowTicks
        expr: histogram_quantile(0.99, rate(ninegrid_tick_duration_seconds_bucket[2m])) > 0.05
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The tick p99 of {{ $labels.engine }} is {{ $value | humanizeDuration }}."

      # Uneven bands do no harm while the busiest has time to spare. The average leaves out the
      # bands that only an earlier engine of the name had.
      - alert: NinegridBandImbalance
        expr: |
          max without (band) (deriv(ninegrid_band_busy_seconds[2m]))
            / avg without (band) (
              deriv(ninegrid_band_busy_seconds[2m]) and ignoring (host) ninegrid_band_placement > 0
            ) > 1.5
          and max without (band) (deriv(ninegrid_band_busy_seconds[2m])) > 0.5
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'The busiest band of {{ $labels.engine }} works {{ printf "%.1f" $value }} times the average.'

      - alert: NinegridBandRestarts
        expr: increase(ninegrid_band_restarts_total[10m]) > 0
        labels: { severity: warning }
        annotations:
          summary: "Band {{ $labels.band }} of {{ $labels.engine }} was rebuilt after a fault."

      - alert: NinegridBandSaturated
        expr: max without (band) (deriv(ninegrid_band_busy_seconds[2m])) > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A band of {{ $labels.engine }} works {{ $value | humanizePercentage }} of the time."

      - alert: NinegridCoordinatorSaturated
        expr: deriv(ninegrid_coordinator_busy_seconds[2m]) > 0.9
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "The coordinator of {{ $labels.engine }} works {{ $value | humanizePercentage }} of the time."

      - alert: NinegridQueueFull
        expr: rate(ninegrid_queue_full_total[2m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "Callers of {{ $labels.engine }} keep finding its queue full."

      - alert: NinegridRejections
        expr: |
          sum without (reason) (rate(ninegrid_rejections_total[2m]))
            / (
              sum without (kind) (rate(ninegrid_commands_total[2m]))
              + sum without (kind) (rate(ninegrid_queries_total[2m]))
            ) > 0.01
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "{{ $labels.engine }} rejects {{ $value | humanizePercentage }} of its commands and queries."

      - alert: NinegridRefusedTicks
        expr: increase(ninegrid_refused_ticks_total[5m]) > 0
        labels: { severity: critical }
        annotations:
          summary: "{{ $labels.engine }} refused a tick for passing {{ $labels.limit }}."

      # Full links are usual just after a log-in. 20 ticks are a second at 20 ticks a second.
      - alert: NinegridLongWaits
        expr: rate(ninegrid_waited_ticks_total[2m]) / rate(ninegrid_late_events_total[2m]) > 20
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: 'Late {{ $labels.kind }} events of {{ $labels.engine }} wait {{ printf "%.0f" $value }} ticks for a budget.'

      - alert: NinegridMissedTicks
        expr: rate(ninegrid_missed_ticks_total[2m]) > 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: "A subscriber of {{ $labels.engine }} keeps falling behind."
