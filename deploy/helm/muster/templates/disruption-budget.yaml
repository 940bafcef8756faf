{{- if .Values.podDisruptionBudget.enabled }}
# A drain takes one replica at a time, and is never held up by a single one.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ include "muster.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  unhealthyPodEvictionPolicy: AlwaysAllow
  selector:
    matchLabels: {{- include "muster.selector" . | nindent 6 }}
{{- end }}
