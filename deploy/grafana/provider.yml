apiVersion: 1
providers:
  - name: laplaced
    type: file
    options:
      path: /etc/grafana/dashboards
