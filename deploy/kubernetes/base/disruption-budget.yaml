apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: laplaced
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels:
      app.kubernetes.io/name: laplaced
