apiVersion: v1
kind: Service
metadata:
  name: {{ include "muster.name" . }}-metrics
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "muster.labels" . | nindent 4 }}
    app.kubernetes.io/component: operator
spec:
  selector: {{- include "muster.selector" . | nindent 4 }}
  ports:
    - {name: metrics, port: {{ .Values.metrics.port }}, targetPort: metrics}
{{- if .Values.metrics.serviceMonitor.enabled }}
---
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ include "muster.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{ merge (include "muster.labels" . | fromYaml) .Values.metrics.serviceMonitor.labels | toJson }}
spec:
  selector:
    matchLabels: {{- include "muster.selector" . | nindent 6 }}
  endpoints:
    # A series' namespace is that of its run.
    - port: metrics
      interval: {{ quote .Values.metrics.serviceMonitor.interval }}
      honorLabels: true
      {{- with .Values.metrics.tokenSecret }}
      authorization: {credentials: {name: {{ quote . }}, key: token}}
      {{- end }}
{{- end }}
