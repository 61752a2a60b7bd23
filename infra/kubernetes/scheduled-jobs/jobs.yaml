apiVersion: batch/v1
kind: CronJob
metadata: { name: hopline-expire }
spec:
  schedule: "* * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          containers: [{ name: hopline, command: [hopline, job, expire] }]
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: hopline-purge }
spec:
  schedule: "* * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          containers: [{ name: hopline, command: [hopline, job, purge] }]
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: hopline-erase }
spec:
  schedule: "* * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          containers: [{ name: hopline, command: [hopline, job, erase] }]
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: hopline-webhooks }
spec:
  schedule: "* * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          containers: [{ name: hopline, command: [hopline, job, webhooks] }]
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: hopline-sweep }
spec:
  schedule: "* * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          containers: [{ name: hopline, command: [hopline, job, sweep] }]
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: hopline-tidy }
spec:
  schedule: "* * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          containers: [{ name: hopline, command: [hopline, job, tidy] }]
---
apiVersion: batch/v1
kind: CronJob
metadata: { name: hopline-retain }
spec:
  schedule: "7 * * * *"
  jobTemplate:
    spec:
      template:
        spec:
          containers: [{ name: hopline, command: [hopline, job, retain] }]
