{{- if include "muster.hasPolicy" . }}
# The operator creates a run's pods with its own rights. This keeps it from lending them.
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  name: {{ include "muster.name" . }}-runs
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  matchConstraints:
    resourceRules:
      - apiGroups: {{ include "muster.groups" . }}
        apiVersions: ["*"]
        resources: [certifications, workloadruns]
        operations: [CREATE]
  matchConditions:
    # The operator creates only a schedule's checks, whose spec was admitted with the schedule and cannot change.
    - name: not-the-operator
      expression: request.userInfo.username != '{{ include "muster.account" . }}'
  variables:
    - name: settings
      expression: >-
        [dyn(object.spec)] + (has(object.spec.categories) ? object.spec.categories : []).filter(c, has(c.options)).map(c, dyn(c.options))
    - name: borrows
      expression: >-
        variables.settings.exists(s, has(s.volumes) || has(s.initContainers) || has(s.overrides) || has(s.imagePullSecrets) ||
        has(s.podAnnotations) || has(s.hostNetwork) || has(s.resourceClaims) || has(s.networkAttachments) || (has(s.config) && has(s.config.configMapRef)) ||
        (has(s.gangScheduler) && has(s.gangScheduler.queueLabelKey)) ||
        (has(s.env) && s.env.exists(e, has(e.valueFrom))))
  validations:
    - expression: >-
        !variables.borrows || authorizer.group('').resource('pods').namespace(request.namespace).check('create').allowed()
      reason: Forbidden
      message: >-
        only whoever may create pods in this namespace may use volumes, initContainers, overrides, imagePullSecrets,
        podAnnotations, hostNetwork, resourceClaims, networkAttachments, configMapRef, queueLabelKey or valueFrom
    {{- if not .Values.watchNamespace }}
    # Such a run would wait for ever, and the operator could not even say so in its status.
    - expression: >-
        authorizer.serviceAccount('{{ .Release.Namespace }}', '{{ include "muster.name" . }}')
        .group('batch').resource('jobs').namespace(request.namespace).check('patch').allowed()
      reason: Forbidden
      messageExpression: >-
        "muster's operator has no rights in the namespace " + request.namespace + ". An admin gives them with `kubectl label namespace " +
        request.namespace + " muster.dev/runs=enabled && muster setup install`"
    {{- end }}
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  name: {{ include "muster.name" . }}-runs
  labels: {{- include "muster.labels" . | nindent 4 }}
spec:
  policyName: {{ include "muster.name" . }}-runs
  validationActions: [Deny]
{{- end }}
