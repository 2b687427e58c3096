apiVersion: 1
datasources:
  - name: Prometheus
    uid: prometheus
    type: prometheus
    access: proxy
    url: http://127.0.0.1:9090
    isDefault: true
    jsonData:
      # Prometheus's scrape_interval. Grafana works out $__rate_interval from it.
      timeInterval: 5s
