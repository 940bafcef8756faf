{{- $sentinel := .Values.handoff.nvsentinel -}}
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ include "muster.name" . }}
  namespace: {{ quote .Release.Namespace }}
  labels:
    {{- include "muster.labels" . | nindent 4 }}
    app.kubernetes.io/component: operator
spec:
  replicas: {{ .Values.replicas }}
  selector:
    matchLabels: {{- include "muster.selector" . | nindent 6 }}
  template:
    metadata:
      labels: {{- include "muster.selector" . | nindent 8 }}
      annotations: {{ toJson .Values.podAnnotations }}
    spec:
      serviceAccountName: {{ include "muster.name" . }}
      {{- include "muster.pod" . | nindent 6 }}
      containers:
        - name: operator
          {{- include "muster.container" . | nindent 10 }}
          args:
            - operator
            - --metrics-listen=:{{ .Values.metrics.port }}
            {{- if .Values.metrics.tokenSecret }}
            - --metrics-token-file=/metrics/token
            {{- end }}
            {{- if .Values.nvcre.enabled }}
            - --nvcre
            {{- end }}
            {{- with .Values.watchNamespace }}
            - --watch-namespace={{ . }}
            {{- end }}
            - --probe-image={{ include "muster.image" . }}
            {{- range .Values.privilegedNamespaces }}
            - {{ printf "--allow-privileged=%s" . | quote }}
            {{- end }}
            - --max-convicted={{ .Values.handoff.maxShare }}
            {{- range .Values.handoff.namespaces }}
            - --handoff-namespace={{ . }}
            {{- end }}
            {{- if .Values.handoff.label }}
            - --label-convicted
            {{- end }}
            {{- if .Values.handoff.taint }}
            - --taint-convicted
            {{- end }}
            {{- if $sentinel.enabled }}
            - --nvsentinel={{ $sentinel.address | default "unix:///nvsentinel/socket/nvsentinel.sock" }}
            - --nvsentinel-token-file=/nvsentinel/identity/token
            {{- if $sentinel.caSecret }}
            - --nvsentinel-ca-file=/nvsentinel/identity/ca.crt
            {{- end }}
            {{- if $sentinel.storeOnly }}
            - --nvsentinel-store-only
            {{- end }}
            {{- end }}
            {{- with .Values.fabric.address }}
            - {{ printf "--fabric=%s" . | quote }}
            {{- end }}
            {{- if .Values.fabric.secret }}
            - --fabric-tls-ca=/fabric/ca.crt
            - --fabric-token-file=/fabric/token
            {{- end }}
            - {{ printf "--gang-bind-timeout=%s" .Values.placement.bindTimeout | quote }}
            {{- include "muster.webhookArgs" . | indent 12 }}
            {{- range .Values.extraArgs }}
            - {{ quote . }}
            {{- end }}
          env:
            - {name: POD_NAME, valueFrom: {fieldRef: {fieldPath: metadata.name}}}
          ports:
            - {name: metrics, containerPort: {{ .Values.metrics.port }}}
          startupProbe:
            httpGet: {path: /readyz, port: metrics}
            periodSeconds: 1
            timeoutSeconds: 5
            failureThreshold: 600
          readinessProbe:
            httpGet: {path: /readyz, port: metrics}
            timeoutSeconds: 5
          livenessProbe:
            httpGet: {path: /healthz, port: metrics}
            timeoutSeconds: 5
            failureThreshold: 6
          volumeMounts:
            - {name: tmp, mountPath: /tmp}
            {{- if .Values.metrics.tokenSecret }}
            - {name: metrics, mountPath: /metrics, readOnly: true}
            {{- end }}
            {{- if .Values.fabric.secret }}
            - {name: fabric, mountPath: /fabric, readOnly: true}
            {{- end }}
            {{- if $sentinel.enabled }}
            - {name: nvsentinel-identity, mountPath: /nvsentinel/identity, readOnly: true}
            {{- if not $sentinel.address }}
            - {name: nvsentinel-socket, mountPath: /nvsentinel/socket}
            {{- end }}
            {{- end }}
      volumes:
        - {name: tmp, emptyDir: {}}
        {{- with .Values.metrics.tokenSecret }}
        - {name: metrics, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- with .Values.fabric.secret }}
        - {name: fabric, secret: {secretName: {{ quote . }}}}
        {{- end }}
        {{- if $sentinel.enabled }}
        - name: nvsentinel-identity
          projected:
            sources:
              - serviceAccountToken: {path: token, audience: {{ quote $sentinel.tokenAudience }}}
              {{- with $sentinel.caSecret }}
              - secret: {name: {{ quote . }}, items: [{key: ca.crt, path: ca.crt}]}
              {{- end }}
        {{- if not $sentinel.address }}
        - {name: nvsentinel-socket, hostPath: {path: {{ quote $sentinel.socketDirectory }}, type: DirectoryOrCreate}}
        {{- end }}
        {{- end }}
