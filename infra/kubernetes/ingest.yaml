apiVersion: apps/v1
kind: Deployment
metadata:
  name: hopline-ingest
spec:
  # More can share the bucket, but each pays for its own listings.
  replicas: 1
  selector:
    matchLabels: { app.kubernetes.io/name: hopline-ingest }
  template:
    metadata:
      labels: { app.kubernetes.io/name: hopline-ingest }
    spec:
      containers:
        - name: hopline
          command: [hopline-ingest, run]
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
