apiVersion: v1
kind: Service
metadata:
  name: laplaced
spec:
  ports:
    - {name: http, port: 80, targetPort: http}
