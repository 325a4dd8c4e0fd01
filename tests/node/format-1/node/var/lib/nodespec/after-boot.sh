exec /bin/sh /var/lib/nodespec/switch.sh /var/lib/nodespec ee254182 kubelet.service /var/lib/kubelet 300 booted '' '' /var/lib/kubelet/config.yaml
