# The least that `nodespec show` and the audit need, with -D namespace=nodespec-audit.
# Change the group in the three bindings to yours. The inspector is privileged, which is root on its node.
apiVersion: v1
kind: Namespace
metadata:
  name: nodespec-audit
  labels: {pod-security.kubernetes.io/enforce: privileged}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata: {name: nodespec-audit}
rules:
  - {apiGroups: [''], resources: [nodes], verbs: [get, list]}
  - {apiGroups: [''], resources: [nodes/proxy], verbs: [get]}
  - {apiGroups: [''], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [''], resources: [namespaces], resourceNames: [nodespec-audit], verbs: [get]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [nfd.k8s-sigs.io], resources: [nodefeatures], verbs: [list]}
  - {apiGroups: [topology.node.k8s.io], resources: [noderesourcetopologies], verbs: [get, list, watch]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: nodespec-audit, namespace: nodespec-audit}
rules:
  - {apiGroups: [''], resources: [pods], verbs: [create, delete]}
  - {apiGroups: [''], resources: [pods/exec], verbs: [get, create]}
  - {apiGroups: [''], resources: [pods/log], verbs: [get]}
  - {apiGroups: [''], resources: [serviceaccounts], verbs: [list, watch]}
  - {apiGroups: [''], resources: [events], verbs: [list]}
  - {apiGroups: [security.openshift.io], resources: [securitycontextconstraints], resourceNames: [privileged], verbs: [use]}
---
# A lease says that a run is alive, so that `nodespec clean` leaves it alone.
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata: {name: nodespec-audit, namespace: default}
rules:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, create, patch, delete]}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata: {name: nodespec-audit}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: nodespec-audit}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: nodespec-auditors}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: nodespec-audit, namespace: nodespec-audit}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodespec-audit}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: nodespec-auditors}]
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: {name: nodespec-audit, namespace: default}
roleRef: {apiGroup: rbac.authorization.k8s.io, kind: Role, name: nodespec-audit}
subjects: [{apiGroup: rbac.authorization.k8s.io, kind: Group, name: nodespec-auditors}]
