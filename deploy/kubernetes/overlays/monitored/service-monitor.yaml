# The job takes the Service's name, laplaced, which the rules and the dashboard expect.
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: laplaced
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: laplaced
  endpoints:
    - {port: http, interval: 15s}
