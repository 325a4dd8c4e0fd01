# A Sonobuoy plugin that audits each Linux node. Put in the image that you have built from the Containerfile, and:
#   sonobuoy run --plugin deploy/sonobuoy.yaml --plugin-env nodespec.NODES=pool=telco --wait
sonobuoy-config:
  driver: Job
  plugin-name: nodespec
  result-format: junit
  result-files: [junit.xml]
  description: How Kubernetes treats node hardware
spec:
  name: plugin
  image: registry.example.com/nodespec:1
  args:
    - sonobuoy
    - --each-node
    - --tags=$(TAGS)
    - --define=nodes=$(NODES)
    - --define=image=$(BUSYBOX)
    - --define=as_is=yes
    - --define=disposable=nodespec.test/none,!nodespec.test/none
    # With these two, `sonobuoy delete` in the middle of a run also removes the run's privileged pods.
    - --define=namespace=$(NAMESPACE)
    - --define=owner=sonobuoy-serviceaccount-$(NAMESPACE)
  env:
    - {name: NAMESPACE, valueFrom: {fieldRef: {fieldPath: metadata.namespace}}}
    - {name: NODES, value: kubernetes.io/os=linux}
    - {name: TAGS, value: "@audit"}
    - {name: BUSYBOX, value: "docker.io/library/busybox:1.37.0"}
