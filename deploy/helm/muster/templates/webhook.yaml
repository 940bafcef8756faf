{{- /* What every mutation has in common. Takes root, name and perhaps failurePolicy. */ -}}
{{- define "muster.mutation" -}}
name: {{ .name }}.muster.dev
clientConfig:
  service:
    name: {{ include "muster.name" .root }}-webhook
    namespace: {{ quote .root.Release.Namespace }}
    path: /mutate/{{ .name }}
rules:
  - {apiGroups: [""], apiVersions: [v1], resources: [pods], operations: [CREATE]}
admissionReviewVersions: [v1]
sideEffects: None
reinvocationPolicy: IfNeeded
failurePolicy: {{ .failurePolicy | default .root.Values.webhook.failurePolicy }}
timeoutSeconds: {{ .root.Values.webhook.timeoutSeconds }}
{{- end -}}

{{- define "muster.webhookRules" -}}
- apiGroups: [admissionregistration.k8s.io]
  resources: [mutatingwebhookconfigurations]
  resourceNames: [{{ include "muster.name" . }}-webhook]
  verbs: [get, update]
{{- end -}}

{{- define "muster.certificateRules" -}}
- apiGroups: [""]
  resources: [secrets]
  resourceNames: [{{ include "muster.name" . }}-webhook]
  verbs: [get, update]
{{- end -}}

{{- /* Beyond what runs need. */ -}}
{{- define "muster.preflightRules" -}}
- {apiGroups: [muster.dev], resources: [groupmaps], verbs: [create, delete]}
- {apiGroups: [muster.dev], resources: [groupmaps/status], verbs: [update]}
{{- end -}}

{{- /* It follows the maps' files by their label. Claims tell it a pod's GPUs. */ -}}
{{- define "muster.preflightWatchRules" -}}
- {apiGroups: [muster.dev], resources: [groupmaps], verbs: [get, list, watch]}
- {apiGroups: [""], resources: [configmaps], verbs: [list, watch]}
- {apiGroups: [batch], resources: [jobs], verbs: [get]}
- {apiGroups: [resource.k8s.io], resources: [resourceclaims, resourceclaimtemplates], verbs: [get]}
{{- end -}}

{{- /* They tell a gang's size. */ -}}
{{- define "muster.launcherRules" -}}
- {apiGroups: [kubeflow.org], resources: [pytorchjobs, mpijobs], verbs: [get]}
- {apiGroups: [jobset.x-k8s.io], resources: [jobsets], verbs: [get]}
- {apiGroups: [leaderworkerset.x-k8s.io], resources: [leaderworkersets], verbs: [get]}
- {apiGroups: [grove.io], resources: [podcliques, podcliquescalinggroups, podcliquesets], verbs: [get]}
{{- end -}}

{{- /* Not empty if any mutation is switched on. */ -}}
{{- define "muster.hasWebhook" -}}
{{- if or .Values.preflight.enabled .Values.placement.webhook }}true{{ end }}
{{- end -}}

{{- define "muster.webhookArgs" -}}
{{- if include "muster.hasWebhook" . }}
- --webhook-listen=:{{ .Values.webhook.port }}
- --webhook-name={{ include "muster.name" . }}-webhook
{{- end }}
{{- if .Values.preflight.enabled }}
- {{ printf "--preflight-image=%s" (include "muster.image" .) | quote }}
{{- if .Values.preflight.mandatory }}
- --preflight-mandatory
{{- end }}
- --preflight-pull-policy={{ .Values.imagePullPolicy }}
- {{ printf "--preflight-pull-patience=%s" .Values.preflight.pullPatience | quote }}
{{- range .Values.preflight.pullSecrets }}
- {{ printf "--preflight-pull-secret=%s" . | quote }}
{{- end }}
{{- range .Values.preflight.gpuResources }}
- {{ printf "--preflight-gpu-resource=%s" . | quote }}
{{- end }}
{{- range .Values.preflight.gpuDeviceClasses }}
- {{ printf "--preflight-gpu-class=%s" . | quote }}
{{- end }}
{{- range $name, $value := .Values.preflight.defaults }}
- {{ printf "--preflight-default=%s=%s" $name (toJson $value | trimAll "\"") | quote }}
{{- end }}
{{- end }}
{{- end -}}

{{- if include "muster.hasWebhook" . }}
{{- $name := printf "%s-webhook" (include "muster.name" .) }}
apiVersion: admissionregistration.k8s.io/v1
kind: MutatingWebhookConfiguration
metadata:
  name: {{ $name }}
  labels: {{- include "muster.labels" . | nindent 4 }}
# The operator fills in each caBundle.
webhooks:
  {{- if .Values.preflight.enabled }}
  - {{- include "muster.mutation" (dict "root" . "name" "preflight" "failurePolicy" (ternary "Fail" "" .Values.preflight.mandatory)) | nindent 4 }}
    namespaceSelector:
      matchLabels:
        muster.dev/preflight: enabled
        {{- with .Values.watchNamespace }}
        kubernetes.io/metadata.name: {{ quote . }}
        {{- end }}
    # The operator's own pods must start while it is away. A tenant can give a pod their label, but not their namespace.
    matchConditions:
      - name: not-musters-own
        expression: >-
          request.namespace != '{{ .Release.Namespace }}' || !has(object.metadata.labels) ||
          !object.metadata.labels.exists(k, k == 'app.kubernetes.io/name' && object.metadata.labels[k] == 'muster')
  {{- end }}
  {{- if .Values.placement.webhook }}
  # A pod that slipped past the gate would leave its gang half placed.
  - {{- include "muster.mutation" (dict "root" . "name" "placement" "failurePolicy" "Fail") | nindent 4 }}
    {{- with .Values.watchNamespace }}
    namespaceSelector:
      matchLabels: {kubernetes.io/metadata.name: {{ quote . }}}
    {{- end }}
    objectSelector:
      matchLabels: {muster.dev/placement: enabled}
  {{- end }}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  selector: {{- include "muster.selector" . | nindent 4 }}
  ports:
    - {name: webhook, port: 443, targetPort: {{ .Values.webhook.port }}}
---
# The operator keeps its certificate here.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $name }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "muster.labels" . | nindent 4 }}
{{- include "muster.grant" (dict "root" . "name" "webhook" "rules" "muster.webhookRules" "namespace" "") }}
{{- include "muster.grant" (dict "root" . "name" "certificate" "rules" "muster.certificateRules" "namespace" .Release.Namespace) }}
{{- include "muster.grant" (dict "root" . "name" "launchers" "rules" "muster.launcherRules" "namespace" .Values.watchNamespace) }}
{{- end }}
{{- if .Values.preflight.enabled }}
{{- include "muster.grant" (dict "root" . "name" "preflight-watch" "rules" "muster.preflightWatchRules" "namespace" .Values.watchNamespace) }}
{{- include "muster.grantWhereServed" (dict "root" . "name" "preflight" "rules" "muster.preflightRules") }}
{{- end }}
