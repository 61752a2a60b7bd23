apiVersion: apps/v1
kind: Deployment
metadata:
  name: hopline-origin
spec:
  strategy:
    rollingUpdate: { maxUnavailable: 0, maxSurge: 1 }
  selector:
    matchLabels: { app.kubernetes.io/name: hopline-origin }
  template:
    metadata:
      labels: { app.kubernetes.io/name: hopline-origin }
    spec:
      # Enough for the pause below, requests under way, and the last clicks and KV writes.
      terminationGracePeriodSeconds: 60
      topologySpreadConstraints:
        - topologyKey: topology.kubernetes.io/zone
          maxSkew: 1
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: { app.kubernetes.io/name: hopline-origin }
      containers:
        - name: hopline
          command: [hopline, serve]
          ports:
            - { name: http, containerPort: 8080 }
          resources:
            requests: { cpu: 500m, memory: 512Mi }
            limits: { memory: 1Gi }
          # Ten minutes, since the first to start may have a migration to run.
          startupProbe:
            httpGet: { path: /-/ready, port: http }
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 300
          # /-/ready fails while the database is down, which is when the links in memory matter most.
          readinessProbe:
            httpGet: { path: /-/health, port: http }
            periodSeconds: 5
            timeoutSeconds: 2
          livenessProbe:
            httpGet: { path: /-/health, port: http }
            timeoutSeconds: 5
            failureThreshold: 6
          # The listener closes on SIGTERM, so the load balancer must have let go by then.
          lifecycle:
            preStop:
              exec: { command: [sleep, "10"] }
