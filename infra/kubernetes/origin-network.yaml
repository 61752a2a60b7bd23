apiVersion: v1
kind: Service
metadata:
  name: hopline-origin
spec:
  selector: { app.kubernetes.io/name: hopline-origin }
  ports:
    - { name: http, port: 80, targetPort: http }
---
# The Worker's ORIGIN_URL. Metrics are on another port, and stay private.
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata:
  name: hopline-origin
spec:
  tls:
    - hosts: [origin.example.com]
      secretName: hopline-origin-tls
  rules:
    - host: origin.example.com
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: { name: hopline-origin, port: { name: http } }
