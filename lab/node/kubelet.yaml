apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
authentication:
  anonymous: {enabled: false}
  webhook: {enabled: true}
  x509: {clientCAFile: /etc/kubernetes/pki/ca.crt}
authorization: {mode: Webhook}
tlsCertFile: /etc/kubernetes/pki/kubelet.crt
tlsPrivateKeyFile: /etc/kubernetes/pki/kubelet.key

cpuManagerPolicy: static
cpuManagerReconcilePeriod: 1s
reservedSystemCPUs: "0"

# A node cannot pull an image again, so none is ever collected, for age or for space.
imageGCHighThresholdPercent: 100
evictionHard: {memory.available: 100Mi}

# The lab has no DNS and no iptables. A look-up on a pod's own loopback fails at once.
clusterDNS: [127.0.0.1]
clusterDomain: cluster.local
makeIPTablesUtilChains: false
