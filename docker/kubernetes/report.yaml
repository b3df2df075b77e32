# Merges the shards of campaign.yaml, once that job has ended.
apiVersion: batch/v1
kind: Job
metadata:
  name: faultline-report
spec:
  backoffLimit: 0
  template:
    spec:
      restartPolicy: Never
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        fsGroup: 65532
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: report
          image: faultline:dev
          env:
            - name: SEED
              value: "1"
          args: [report, "/results/$(SEED)", "--out=/results/$(SEED)/report"]
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim:
            claimName: faultline-results
