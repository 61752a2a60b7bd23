apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: hopline-origin
spec:
  scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: hopline-origin }
  minReplicas: 3
  # Each may open 32 connections, which MySQL's max_connections must allow.
  maxReplicas: 10
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: { type: Utilization, averageUtilization: 70 }
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: hopline-origin
spec:
  maxUnavailable: 1
  selector:
    matchLabels: { app.kubernetes.io/name: hopline-origin }
