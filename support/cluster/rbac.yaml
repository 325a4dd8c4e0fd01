# What a run needs. Bind it to whoever runs the suite:
#   kubectl create clusterrolebinding nodespec --clusterrole=nodespec --user=NAME
# It allows privileged pods, which is root on the nodes: grant it as you would grant that.
# `make docs` generates this file from the subjects.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: nodespec
rules:
  # Every run.
  - {apiGroups: [''], resources: [nodes], verbs: [get, list, watch, patch]}
  - {apiGroups: [''], resources: [nodes/proxy], verbs: [get]}
  - {apiGroups: [''], resources: [namespaces, pods, configmaps, serviceaccounts], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [''], resources: [pods/exec], verbs: [get, create]}
  - {apiGroups: [''], resources: [pods/log], verbs: [get]}
  - {apiGroups: [''], resources: [events], verbs: [list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, create, patch, delete]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch, create, delete]}
  # Before a scenario ends other people's pods.
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  # OpenShift only: privileged pods, and pods with host paths.
  - {apiGroups: [security.openshift.io], resourceNames: [privileged], resources: [securitycontextconstraints], verbs: [use]}
  # Node Feature Discovery.
  - {apiGroups: [''], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings, clusterroles, clusterrolebindings], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [nfd.k8s-sigs.io], resources: [nodefeatures, nodefeaturerules, nodefeaturegroups], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [nfd.k8s-sigs.io], resources: [nodefeaturegroups/status], verbs: [update]}
  - {apiGroups: [topology.node.k8s.io], resources: [noderesourcetopologies], verbs: [get, list, watch, create, update, patch, delete]}
  # NFD's topology updater.
  - {apiGroups: [''], resources: [nodes/configz], verbs: [get]}
  # Volumes.
  - {apiGroups: [''], resources: [persistentvolumeclaims], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [''], resources: [persistentvolumes], verbs: [get, list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [storage.k8s.io], resources: [csinodes], verbs: [get, list]}
  # Scheduling with Volcano.
  - {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [bus.volcano.sh], resources: [commands], verbs: [get, list, watch, create, delete]}
