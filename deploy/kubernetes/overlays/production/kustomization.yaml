apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: laplaced
resources:
  - namespace.yaml
  - ../../base
images:
  - name: laplaced
    newName: registry.example/laplaced # where you pushed it
    newTag: "1"
