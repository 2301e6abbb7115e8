{{- $gateway := dict "root" . "name" "gateway" }}
{{- $trainer := dict "root" . "name" "trainer" }}
{{- $_ := set $trainer "values" (include "forage.values" $trainer | fromYaml) }}
# For each training the gateway creates this Job, with the task's id as its argument.
apiVersion: v1
kind: ConfigMap
metadata: {{- include "forage.metadata" $trainer | nindent 2 }}
data:
  job.yaml: |
    apiVersion: batch/v1
    kind: Job
    metadata:
      name: {{ include "forage.name" $trainer }}
      namespace: {{ quote .Release.Namespace }}
      labels: {{- include "forage.selector" $trainer | nindent 8 }}
    spec:
      backoffLimit: 3
      activeDeadlineSeconds: {{ int .Values.trainer.deadlineSeconds }}
      # For a Job that outlives the gateways, which otherwise delete it.
      ttlSecondsAfterFinished: 3600
      template:
        metadata: {{- include "forage.podMetadata" $trainer | nindent 10 }}
        spec:
          {{- include "forage.pod" $trainer | nindent 10 }}
          # A restart in the same pod finds its checkpoint.
          restartPolicy: OnFailure
          terminationGracePeriodSeconds: 1
          containers:
            - name: trainer
              command: [python, -m, forage_trainer]
              {{- include "forage.container" $trainer | nindent 14 }}
---
apiVersion: v1
kind: ServiceAccount
metadata: {{- include "forage.metadata" $gateway | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {{- include "forage.metadata" $gateway | nindent 2 }}
rules:
  - {apiGroups: [batch], resources: [jobs], verbs: [create, list, delete]}
  - {apiGroups: [""], resources: [pods], verbs: [list]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {{- include "forage.metadata" $gateway | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: {{ include "forage.name" $gateway }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "forage.name" $gateway }}, namespace: {{ quote .Release.Namespace }}}
