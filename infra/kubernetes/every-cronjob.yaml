apiVersion: batch/v1
kind: CronJob
metadata:
  name: any
spec:
  concurrencyPolicy: Forbid
  # Without a deadline, a job that has missed 100 starts can stop being scheduled.
  startingDeadlineSeconds: 600
  jobTemplate:
    spec:
      # The next run is the retry.
      backoffLimit: 0
      template:
        spec:
          restartPolicy: Never
          automountServiceAccountToken: false
          # Kubernetes would name its variables HOPLINE_*, like the settings.
          enableServiceLinks: false
          securityContext:
            runAsNonRoot: true
            seccompProfile: { type: RuntimeDefault }
          volumes:
            - { name: tmp, emptyDir: {} }
          containers:
            - name: hopline
              image: hopline
              envFrom:
                - configMapRef: { name: hopline }
                - secretRef: { name: hopline }
              volumeMounts:
                - { name: tmp, mountPath: /tmp }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                capabilities: { drop: [ALL] }
              resources:
                requests: { cpu: 100m, memory: 128Mi }
                limits: { memory: 1Gi }
