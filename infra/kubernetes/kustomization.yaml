# MySQL, Valkey, Kafka, ClickHouse and the Secret `hopline` are yours to provide; see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: hopline

images:
  - name: hopline
    newName: registry.example.com/hopline
    newTag: 0.1.0

configMapGenerator:
  - name: hopline
    envs: [settings.env]

resources:
  - origin.yaml
  - origin-scaling.yaml
  - origin-network.yaml
  - ingest.yaml
  - consumer.yaml
  - kv-verify.yaml

# To run the background jobs as CronJobs rather than in the origins:
# components: [scheduled-jobs]

patches:
  - path: every-deployment.yaml
    target: { kind: Deployment }
  - path: every-cronjob.yaml
    target: { kind: CronJob }
