# The image that the Containerfile builds. Workloads' pods copy the probe from it, so their nodes must be able to pull it.
image: ""
imagePullPolicy: IfNotPresent
imagePullSecrets: []

# One acts, and the others stand by.
replicas: 1
resources:
  requests: {cpu: 100m, memory: 192Mi}
  limits: {memory: 1Gi}
nodeSelector: {}
tolerations: []
affinity: {}
priorityClassName: ""
podAnnotations: {}
extraArgs: []

crds:
  # A job applies them before each install and upgrade. Uninstalling leaves them, and so every result.
  install: true

nvcre:
  # Serve the same kinds under nvcre.nvidia.com too. NVCRE itself must not be installed.
  enabled: false

# Where the operator may create and delete things, and so carry out runs. Its own namespace counts too, as do those that
# are labelled muster.dev/runs=enabled, or named below, when the chart is installed or upgraded. "*" is everywhere.
namespaces: []
# In place of that: act in this one namespace, and do not even read the others.
watchNamespace: ""
# Where runs may have privileged pods, host paths and host namespaces. "*" is everywhere.
privilegedNamespaces: []

conformance:
  # Certifications in those namespaces may include scheduling/gang. The operator may then create and delete namespaces
  # named muster-gang-*, and what is in them. It needs rbac.admissionPolicy.
  enabled: false

rbac:
  # The built-in view role may read runs, and edit and admin may create WorkloadRuns.
  aggregate: true
  # Only whoever may create pods may have a run use a namespace's volumes, secrets and claims. Needs Kubernetes 1.30.
  admissionPolicy: true

handoff:
  # The most nodes that may stand convicted at once, over all runs, as a share of the cluster.
  maxShare: 10%
  # Only Certifications in these namespaces convict and clear nodes. Empty is all.
  namespaces: []
  # Mark convicted nodes with muster.dev/convicted. Either gives the operator the right to update nodes.
  label: false
  taint: false
  nvsentinel:
    # Send HealthEvents to the platform connector.
    enabled: false
    # The node's folder that holds nvsentinel.sock; or the address of a central connector, with the Secret whose ca.crt
    # signs its certificate.
    socketDirectory: /var/run/nvsentinel
    address: ""
    caSecret: ""
    tokenAudience: platform-connector.nvsentinel.nvidia.com
    # NVSentinel records the events and acts on none.
    storeOnly: false

fabric:
  # The NVLink partition controller that a Certification may name, as HOST:PORT.
  address: ""
  # The Secret whose ca.crt signs its certificate, and whose token is the operator's.
  secret: ""

preflight:
  # Check the GPU pods of namespaces labelled muster.dev/preflight=enabled before they start.
  enabled: false
  # Pods there can neither opt out nor change a setting, and are refused if they cannot be checked.
  mandatory: false
  # Settings for pods that do not state them, such as {mode: observe, budget: 90s}.
  defaults: {}
  gpuResources: [nvidia.com/gpu]
  gpuDeviceClasses: [gpu.nvidia.com]
  # Secrets in each tenant's namespace with which its pods pull muster's image.
  pullSecrets: []
  # How long a pod waits for that image before it starts unchecked.
  pullPatience: 2m

placement:
  # Put pods labelled muster.dev/placement=enabled behind the gang gate. Pods that are created gated need no webhook.
  webhook: false
  # A released gang is withdrawn if a pod has not bound by then.
  bindTimeout: 2m

webhook:
  port: 9443
  # Ignore admits pods unchanged while the operator is away; Fail refuses them.
  failurePolicy: Ignore
  timeoutSeconds: 5

metrics:
  port: 8080
  # A Secret in the operator's namespace. /metrics then asks for its key `token` as a bearer token.
  tokenSecret: ""
  serviceMonitor:
    enabled: false
    interval: 30s
    labels: {}

podDisruptionBudget:
  enabled: true

networkPolicy:
  # Let only the API server, scrapers and runs' pods reach the operator.
  enabled: false
  # Who may scrape, as a NetworkPolicy's `from`. Empty is everyone.
  metricsFrom: []
  # The nodes' addresses, such as 10.0.0.0/16, if runs have the host's network.
  nodeRanges: []
