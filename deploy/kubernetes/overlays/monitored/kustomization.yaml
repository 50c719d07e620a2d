# Production, scraped by the Prometheus Operator.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: laplaced
resources:
  - ../production
  - service-monitor.yaml
patches:
  - target: {kind: NetworkPolicy}
    patch: |
      - op: add
        path: /spec/ingress/0/from/-
        value:
          namespaceSelector:
            matchLabels:
              kubernetes.io/metadata.name: monitoring # where Prometheus runs
