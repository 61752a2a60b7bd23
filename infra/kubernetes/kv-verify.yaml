# Every key is a billed read, and a million take an hour and a half. Drop this for a very large store.
apiVersion: batch/v1
kind: CronJob
metadata: { name: hopline-kv-verify }
spec:
  schedule: "0 3 * * 0"
  jobTemplate:
    spec:
      template:
        spec:
          containers: [{ name: hopline, command: [hopline, kv, verify, --repair] }]
