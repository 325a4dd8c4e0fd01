# What only some scenarios need. Without one of these rules, those are not run, and say so.
# `make docs` generates this file from the subjects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodespec-optional
rules:
  # The CPU manager.
  - {apiGroups: [''], resources: [pods/ephemeralcontainers], verbs: [patch]}
  # Devices.
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, watch, create, delete]}
  # Resize.
  - {apiGroups: [''], resources: [pods, pods/resize], verbs: [patch]}
  # Events on the host.
  - {apiGroups: [''], resources: [nodes], verbs: [create, delete]}
