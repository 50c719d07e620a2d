# In: only from namespaces labelled laplaced-client=true. Out: nothing, as the server calls nobody.
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: laplaced
spec:
  podSelector:
    matchLabels:
      app.kubernetes.io/name: laplaced
  policyTypes: [Ingress, Egress]
  ingress:
    - from:
        - namespaceSelector:
            matchLabels:
              laplaced-client: "true"
      ports:
        - port: http
