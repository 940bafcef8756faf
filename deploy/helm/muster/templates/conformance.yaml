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
{{- if not (include "muster.hasPolicy" .) }}
{{- fail "conformance.enabled needs rbac.admissionPolicy and Kubernetes 1.30, which keep the gang check to what it made" }}
{{- end }}
---
# A role cannot be limited to the namespaces that its holder will make. This does that.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "muster.name" . }}-conformance
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: ["", batch, scheduling.k8s.io, scheduling.run.ai, scheduling.volcano.sh, scheduling.x-k8s.io, kueue.x-k8s.io]
        apiVersions: ["*"]
        resources: [namespaces, priorityclasses, pods, jobs, podgroups, localqueues]
        operations: [CREATE, DELETE]
  matchConditions:
    - name: the-operator
      expression: request.userInfo.username == '{{ include "muster.account" . }}'
  variables:
    - name: isClass
      expression: request.resource.resource == 'priorityclasses'
    - name: subject
      expression: >-
        variables.isClass || request.resource.resource == 'namespaces' ?
        dyn(request.operation == 'DELETE' ? oldObject : object).metadata : dyn(namespaceObject).metadata
    - name: isSandbox
      expression: >-
        variables.subject.name.startsWith('muster-gang-') &&
        (variables.isClass || has(variables.subject.labels) && 'muster.dev/conformance' in variables.subject.labels)
  validations:
    - expression: >-
        variables.isSandbox || !variables.isClass && request.resource.resource != 'namespaces' &&
        authorizer.group('batch').resource('jobs').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      message: outside the namespaces that it serves, muster's operator may create and delete only what a gang check makes
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "muster.name" . }}-conformance
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  policyName: {{ include "muster.name" . }}-conformance
  validationActions: [Deny]
{{- end }}
