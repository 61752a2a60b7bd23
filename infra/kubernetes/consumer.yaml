apiVersion: apps/v1
kind: Deployment
metadata:
  name: hopline-consumer
spec:
  # Any beyond the number of a topic's partitions stand idle.
  replicas: 2
  selector:
    matchLabels: { app.kubernetes.io/name: hopline-consumer }
  template:
    metadata:
      labels: { app.kubernetes.io/name: hopline-consumer }
    spec:
      containers:
        - name: hopline
          command: [hopline-ingest, consume]
          resources:
            requests: { cpu: 250m, memory: 256Mi }
            limits: { memory: 1Gi }
