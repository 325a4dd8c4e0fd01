# `make docs` generates this file from the roles in support/.
audit:
  - {apiGroups: [''], resources: [nodes], verbs: [get, list]}
  - {apiGroups: [''], resources: [nodes/proxy], verbs: [get]}
  - {apiGroups: [''], resources: [pods], verbs: [get, list, watch]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [nfd.k8s-sigs.io], resources: [nodefeatures], verbs: [list]}
  - {apiGroups: [topology.node.k8s.io], resources: [noderesourcetopologies], verbs: [get, list, watch]}
full:
  - {apiGroups: [''], resources: [nodes], verbs: [get, list, watch, patch]}
  - {apiGroups: [''], resources: [nodes/proxy], verbs: [get]}
  - {apiGroups: [''], resources: [namespaces, pods, configmaps, serviceaccounts], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [''], resources: [pods/exec], verbs: [get, create]}
  - {apiGroups: [''], resources: [pods/log], verbs: [get]}
  - {apiGroups: [''], resources: [events], verbs: [list]}
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, create, patch, delete]}
  - {apiGroups: [scheduling.k8s.io], resources: [priorityclasses], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [policy], resources: [poddisruptionbudgets], verbs: [list]}
  - {apiGroups: [security.openshift.io], resourceNames: [privileged], resources: [securitycontextconstraints], verbs: [use]}
  - {apiGroups: [''], resources: [nodes/status], verbs: [patch]}
  - {apiGroups: [apps], resources: [daemonsets], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [rbac.authorization.k8s.io], resources: [roles, rolebindings, clusterroles, clusterrolebindings], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [apiextensions.k8s.io], resources: [customresourcedefinitions], verbs: [get, list, watch, create, patch, delete]}
  - {apiGroups: [nfd.k8s-sigs.io], resources: [nodefeatures, nodefeaturerules, nodefeaturegroups], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [nfd.k8s-sigs.io], resources: [nodefeaturegroups/status], verbs: [update]}
  - {apiGroups: [topology.node.k8s.io], resources: [noderesourcetopologies], verbs: [get, list, watch, create, update, patch, delete]}
  - {apiGroups: [''], resources: [nodes/configz], verbs: [get]}
  - {apiGroups: [''], resources: [persistentvolumeclaims], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [''], resources: [persistentvolumes], verbs: [get, list, watch]}
  - {apiGroups: [storage.k8s.io], resources: [storageclasses], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [storage.k8s.io], resources: [csinodes], verbs: [get, list]}
  - {apiGroups: [scheduling.volcano.sh], resources: [queues], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [scheduling.volcano.sh], resources: [podgroups], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [batch.volcano.sh], resources: [jobs], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [bus.volcano.sh], resources: [commands], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [''], resources: [pods/ephemeralcontainers], verbs: [patch]}
  - {apiGroups: [resource.k8s.io], resources: [deviceclasses], verbs: [get]}
  - {apiGroups: [resource.k8s.io], resources: [resourceslices], verbs: [list]}
  - {apiGroups: [resource.k8s.io], resources: [resourceclaims], verbs: [get, list, watch, create, delete]}
  - {apiGroups: [''], resources: [pods, pods/resize], verbs: [patch]}
  - {apiGroups: [''], resources: [nodes], verbs: [create, delete]}
namespace:
  - {apiGroups: [''], resources: [pods], verbs: [create, delete]}
  - {apiGroups: [''], resources: [pods/exec], verbs: [get, create]}
  - {apiGroups: [''], resources: [pods/log], verbs: [get]}
  - {apiGroups: [''], resources: [serviceaccounts], verbs: [list, watch]}
  - {apiGroups: [''], resources: [events], verbs: [list]}
  - {apiGroups: [security.openshift.io], resourceNames: [privileged], resources: [securitycontextconstraints], verbs: [use]}
leases:
  - {apiGroups: [coordination.k8s.io], resources: [leases], verbs: [get, list, create, patch, delete]}
shards:
  - {apiGroups: [batch], resources: [jobs], verbs: [get, list, create, patch, delete]}
  - {apiGroups: [''], resources: [configmaps], verbs: [get, create]}
  - {apiGroups: [''], resources: [pods, events], verbs: [list]}
  - {apiGroups: [''], resources: [secrets], verbs: [create]}
gate:
  - {apiGroups: [''], resources: [nodes/status], verbs: [patch]}
