{{- if .Values.networkPolicy.enabled }}
apiVersion: networking.k8s.io/v1
kind: NetworkPolicy
metadata:
  name: {{ include "muster.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  podSelector:
    matchLabels: {{- include "muster.selector" . | nindent 6 }}
  policyTypes: [Ingress]
  ingress:
    - ports: [{port: {{ .Values.metrics.port }}}]
      from: {{ toJson .Values.networkPolicy.metricsFrom }}
    {{- if include "muster.hasWebhook" . }}
    # No selector can name the API server.
    - ports: [{port: {{ .Values.webhook.port }}}]
    {{- end }}
    # Each run's agents call a port that the kernel chooses.
    - ports: [{port: 32768, endPort: 60999}]
      from:
        - namespaceSelector: {}
          podSelector:
            matchExpressions: [{key: muster.dev/run, operator: Exists}]
        {{- range .Values.networkPolicy.nodeRanges }}
        - ipBlock: {cidr: {{ quote . }}}
        {{- end }}
{{- end }}
