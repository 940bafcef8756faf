{{- /* Over objects that have no namespace. */ -}}
{{- define "muster.clusterRules" -}}
- apiGroups: [""]
  resources: [nodes]
  verbs: [get, list, watch{{ if or .Values.handoff.label .Values.handoff.taint }}, patch{{ end }}]
- apiGroups: [""]
  resources: [namespaces]
  verbs: [get]
- apiGroups: {{ include "muster.groups" . }}
  resources: [logprofiles]
  verbs: [get, list, watch]
- apiGroups: [muster.dev, grove.io]
  resources: [clustertopologies, clustertopologybindings]
  verbs: [list, watch]
- apiGroups: [muster.dev]
  resources: [convictions]
  verbs: [list, create, delete]
{{- end -}}

{{- /* In every namespace that it watches. Other people's pods tell which nodes are busy. */ -}}
{{- define "muster.watchRules" -}}
- apiGroups: {{ include "muster.groups" . }}
  resources: [certifications, workloadruns, workflows, jobs]
  verbs: [get, list, watch]
- apiGroups: [muster.dev]
  resources: [gangs]
  verbs: [list, watch]
- apiGroups: [""]
  resources: [pods]
  verbs: [list, watch]
{{- end -}}

{{- /* Kubernetes keeps the events of Nodes in the namespace default. */ -}}
{{- define "muster.nodeEventRules" -}}
- apiGroups: [""]
  resources: [events]
  verbs: [create]
{{- end -}}

{{- /* Wherever runs may be. It can read no Secret. */ -}}
{{- define "muster.runRules" -}}
- apiGroups: {{ include "muster.groups" . }}
  resources: [certifications, workloadruns]
  verbs: [get, list, watch, update, patch]
- apiGroups: {{ include "muster.groups" . }}
  resources: [certifications]
  verbs: [create, delete]
- apiGroups: {{ include "muster.groups" . }}
  resources: [workflows, jobs]
  verbs: [get, list, watch, create, update, patch, delete, deletecollection]
- apiGroups: {{ include "muster.groups" . }}
  resources: [certifications/status, workloadruns/status, workflows/status, jobs/status]
  verbs: [update, patch]
- apiGroups: [muster.dev]
  resources: [gangs, gangs/status]
  verbs: [list, watch, create, update, delete]
- apiGroups: [""]
  resources: [pods/status]
  verbs: [patch]
- apiGroups: [batch]
  resources: [jobs]
  verbs: [get, list, watch, create, patch, delete, deletecollection]
- apiGroups: [""]
  resources: [pods]
  verbs: [get, list, watch, patch, delete, deletecollection]
- apiGroups: [""]
  resources: [pods/log]
  verbs: [get]
- apiGroups: [""]
  resources: [configmaps]
  verbs: [get, list, create, update, patch, delete]
- apiGroups: [""]
  resources: [secrets, persistentvolumeclaims]
  verbs: [create]
- apiGroups: [""]
  resources: [events]
  verbs: [get, list, watch, create, update]
- apiGroups: [resource.nvidia.com]
  resources: [computedomains]
  verbs: [create, delete, deletecollection]
- apiGroups: [scheduling.run.ai, scheduling.volcano.sh, scheduling.x-k8s.io]
  resources: [podgroups]
  verbs: [create]
- apiGroups: [kueue.x-k8s.io]
  resources: [workloads]
  verbs: [list, watch]
{{- end -}}

{{- /* In the operator's own namespace: its lease, the ledger of convictions, and the key that seals journals. */ -}}
{{- define "muster.ownRules" -}}
- apiGroups: [coordination.k8s.io]
  resources: [leases]
  verbs: [get, create, update]
- apiGroups: [""]
  resources: [configmaps, secrets]
  verbs: [create]
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [muster-journal-key]
  verbs: [get]
- apiGroups: [""]
  resources: [configmaps]
  resourceNames: [muster-convictions]
  verbs: [get, list, watch, update]
{{- end -}}

apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ include "muster.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "muster.labels" . | nindent 4 }}
{{- include "muster.grant" (dict "root" . "name" "cluster" "rules" "muster.clusterRules" "namespace" "") }}
{{- include "muster.grant" (dict "root" . "name" "watch" "rules" "muster.watchRules" "namespace" .Values.watchNamespace) }}
{{- include "muster.grant" (dict "root" . "name" "node-events" "rules" "muster.nodeEventRules" "namespace" "default") }}
{{- include "muster.grantWhereServed" (dict "root" . "name" "runs" "rules" "muster.runRules") }}
{{- include "muster.grant" (dict "root" . "name" "own" "rules" "muster.ownRules" "namespace" .Release.Namespace) }}
