"""NFD's kinds of object."""

from support.kube.kinds import declare

_NFD = "nfd.k8s-sigs.io/v1alpha1"
NODE_FEATURE = declare(_NFD, "NodeFeature", "nodefeatures")
FEATURE_RULE = declare(_NFD, "NodeFeatureRule", "nodefeaturerules", namespaced=False)
FEATURE_GROUP = declare(_NFD, "NodeFeatureGroup", "nodefeaturegroups")
RESOURCE_TOPOLOGY = declare("topology.node.k8s.io/v1alpha2", "NodeResourceTopology", "noderesourcetopologies", False)
