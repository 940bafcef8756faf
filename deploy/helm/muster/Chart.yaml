apiVersion: v2
name: muster
description: Proves that a GPU cluster is ready for work, and names the faulty part when it is not.
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: ">=1.29.0-0"
