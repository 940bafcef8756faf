{{- define "muster.name" -}}
{{- ternary .Release.Name (printf "%s-muster" .Release.Name) (contains "muster" .Release.Name) | trunc 48 | trimSuffix "-" -}}
{{- end -}}

{{- define "muster.selector" -}}
app.kubernetes.io/name: muster
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/component: operator
{{- end -}}

{{- define "muster.labels" -}}
app.kubernetes.io/name: muster
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/version: {{ .Chart.AppVersion | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service }}
{{- end -}}

{{- define "muster.image" -}}
{{- required "set image to the image that muster's Containerfile builds" .Values.image -}}
{{- end -}}

{{- define "muster.groups" -}}
[muster.dev{{ if .Values.nvcre.enabled }}, nvcre.nvidia.com{{ end }}]
{{- end -}}

{{- /* What the operator's pod and the definitions' job have in common. */ -}}
{{- define "muster.pod" -}}
securityContext:
  runAsNonRoot: true
  runAsUser: 65532
  runAsGroup: 65532
  seccompProfile: {type: RuntimeDefault}
{{- range $key, $value := pick .Values "imagePullSecrets" "nodeSelector" "tolerations" "affinity" "priorityClassName" }}
{{- if $value }}
{{ $key }}: {{ toJson $value }}
{{- end }}
{{- end }}
{{- end -}}

{{- define "muster.container" -}}
image: {{ include "muster.image" . | quote }}
imagePullPolicy: {{ .Values.imagePullPolicy }}
resources: {{ toJson .Values.resources }}
terminationMessagePolicy: FallbackToLogsOnError
securityContext:
  allowPrivilegeEscalation: false
  readOnlyRootFilesystem: true
  capabilities: {drop: [ALL]}
{{- end -}}

{{- /* A role and its binding. Takes root, name, rules, and namespace, which is empty for the whole cluster. */ -}}
{{- define "muster.grant" -}}
{{- $kind := ternary "ClusterRole" "Role" (empty .namespace) }}
{{- $name := printf "%s-%s" (include "muster.name" .root) .name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}
metadata:
  name: {{ $name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "muster.labels" .root | nindent 4 }}
rules: {{- include .rules .root | nindent 2 }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ $kind }}Binding
metadata:
  name: {{ $name }}
  {{- with .namespace }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "muster.labels" .root | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: {{ $kind }}, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "muster.name" .root }}, namespace: {{ quote .root.Release.Namespace }}}
{{- end -}}

{{- define "muster.hasPolicy" -}}
{{- if and .Values.rbac.admissionPolicy (.Capabilities.APIVersions.Has "admissionregistration.k8s.io/v1/ValidatingAdmissionPolicy") }}true{{ end }}
{{- end }}

{{- /* Where the operator may change things, as a JSON list. "*" is everywhere. */ -}}
{{- define "muster.namespaces" -}}
{{- $names := append .Values.namespaces .Release.Namespace }}
{{- $implied := concat .Values.privilegedNamespaces .Values.handoff.namespaces }}
{{- range (lookup "v1" "Namespace" "" "").items }}
{{- $labels := .metadata.labels | default dict }}
{{- $checked := and $.Values.preflight.enabled (eq (get $labels "muster.dev/preflight") "enabled") }}
{{- $wanted := or $checked (eq (get $labels "muster.dev/runs") "enabled") (has .metadata.name $implied) }}
{{- if and $wanted (not .metadata.deletionTimestamp) }}{{ $names = append $names .metadata.name }}{{ end }}
{{- end }}
{{- if .Values.watchNamespace }}{{ $names = list .Values.watchNamespace }}{{ end }}
{{- ternary (list "*") ($names | uniq | sortAlpha) (has "*" $names) | toJson }}
{{- end -}}

{{- /* One ClusterRole, bound in each of those namespaces. Takes root, name and rules. */ -}}
{{- define "muster.grantWhereServed" -}}
{{- $name := printf "%s-%s" (include "muster.name" .root) .name }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ $name }}
  labels: {{- include "muster.labels" .root | nindent 4 }}
rules: {{- include .rules .root | nindent 2 }}
{{- range include "muster.namespaces" .root | fromJsonArray }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: {{ ternary "ClusterRoleBinding" "RoleBinding" (eq . "*") }}
metadata:
  # A binding's role cannot be changed, so it has a name that no earlier chart gave to a Role's.
  name: {{ $name }}-here
  {{- if ne . "*" }}
  namespace: {{ quote . }}
  {{- end }}
  labels: {{- include "muster.labels" $.root | nindent 4 }}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: {{ $name }}}
subjects:
  - {kind: ServiceAccount, name: {{ include "muster.name" $.root }}, namespace: {{ quote $.root.Release.Namespace }}}
{{- end }}
{{- end -}}

{{- define "muster.account" -}}
system:serviceaccount:{{ .Release.Namespace }}:{{ include "muster.name" . }}
{{- end -}}
