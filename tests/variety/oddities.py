DROP_IN = "/etc/kubernetes/kubelet.conf.d/50-site.conf"
OFFLINE_CPU = 3
LONG_NAME = ".".join(["a" * 63] * 4)[:253]
SHORT_NAME = "odd"
TAINT = "dedicated=telco:NoSchedule"
