{{- /* For scheduling/gang, which makes a namespace of its own. */ -}}
{{- define "muster.conformanceRules" -}}
- apiGroups: [""]
  resources: [namespaces]
  verbs: [create, get, list, delete]
- apiGroups: [""]
  resources: [pods]
  verbs: [create, list, watch, deletecollection]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [create, delete]
- apiGroups: [scheduling.k8s.io]
  resources: [priorityclasses]
  verbs: [create, delete]
- apiGroups: [scheduling.run.ai, scheduling.volcano.sh, scheduling.x-k8s.io, scheduling.k8s.io]
  resources: [podgroups]
  verbs: [create, list, watch, delete]
- apiGroups: [kueue.x-k8s.io]
  resources: [localqueues]
  verbs: [create, get, delete]
- apiGroups: [kueue.x-k8s.io]
  resources: [clusterqueues, workloads]
  verbs: [list, watch]
- apiGroups: [muster.dev]
  resources: [gangs]
  verbs: [list, watch]
{{- end -}}

{{- if .Values.conformance.enabled }}
{{- include "muster.grant" (dict "root" . "name" "conformance" "rules" "muster.conformanceRules" "namespace" "") }}
{{- end }}
