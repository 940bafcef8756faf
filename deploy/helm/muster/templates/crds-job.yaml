{{- define "muster.hook" -}}
name: {{ include "muster.name" .root }}-crds
labels: {{- include "muster.labels" .root | nindent 2 }}
annotations:
  helm.sh/hook: pre-install,pre-upgrade
  helm.sh/hook-weight: {{ quote .weight }}
  helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end -}}

{{- if .Values.crds.install }}
# The definitions come from the image that serves them, so the two cannot differ. The right to write them lasts only as
# long as this job.
apiVersion: v1
kind: ServiceAccount
metadata:
  {{- include "muster.hook" (dict "root" . "weight" 0) | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {{- include "muster.hook" (dict "root" . "weight" 0) | nindent 2 }}
rules:
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, create, patch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {{- include "muster.hook" (dict "root" . "weight" 0) | nindent 2 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ include "muster.name" . }}-crds}
subjects:
  - {kind: ServiceAccount, name: {{ include "muster.name" . }}-crds, namespace: {{ quote .Release.Namespace }}}
---
apiVersion: batch/v1
kind: Job
metadata:
  {{- include "muster.hook" (dict "root" . "weight" 1) | nindent 2 }}
  namespace: {{ quote .Release.Namespace }}
spec:
  backoffLimit: 2
  template:
    spec:
      serviceAccountName: {{ include "muster.name" . }}-crds
      restartPolicy: Never
      {{- include "muster.pod" . | nindent 6 }}
      containers:
        - name: crds
          {{- include "muster.container" . | nindent 10 }}
          args: [setup, crds, --apply{{ if .Values.nvcre.enabled }}, --nvcre{{ end }}]
{{- end }}
