# Takes the background jobs out of the origins. Webhooks and erasures then wait up to a minute.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component

resources: [jobs.yaml]

configMapGenerator:
  - name: hopline
    behavior: merge
    literals: [HOPLINE_JOBS=false]
