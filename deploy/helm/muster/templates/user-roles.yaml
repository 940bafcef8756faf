apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "muster.name" . }}-viewer
  labels:
    {{- include "muster.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-view: {{ quote .Values.rbac.aggregate }}
rules:
  - apiGroups: {{ include "muster.groups" . }}
    resources: ["*"]
    verbs: [get, list, watch]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "muster.name" . }}-runner
  labels:
    {{- include "muster.labels" . | nindent 4 }}
    rbac.authorization.k8s.io/aggregate-to-edit: {{ quote .Values.rbac.aggregate }}
rules:
  - apiGroups: {{ include "muster.groups" . }}
    resources: [workloadruns]
    verbs: [get, list, watch, create, patch, delete]
---
# Part of no built-in role, since a Certification can get a node taken out of service.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: {{ include "muster.name" . }}-certifier
  labels: {{- include "muster.labels" . | nindent 4 }}
rules:
  - apiGroups: {{ include "muster.groups" . }}
    resources: [certifications]
    verbs: [get, list, watch, create, patch, delete]
  # The command line reads a run's journal and logs, by their names.
  - apiGroups: [""]
    resources: [configmaps]
    verbs: [get]
  - apiGroups: [""]
    resources: [nodes]
    verbs: [list]
  - apiGroups: {{ include "muster.groups" . }}
    resources: [logprofiles, convictions]
    verbs: [get, list]
