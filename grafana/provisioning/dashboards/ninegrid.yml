apiVersion: 1
providers:
  - name: ninegrid
    type: file
    options:
      path: /etc/grafana/dashboards
