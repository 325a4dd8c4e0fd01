apiVersion: resource.k8s.io/v1
kind: DeviceClass
metadata: {name: nic.nodespec.test}
spec:
  selectors:
    - cel: {expression: device.driver == "nic.nodespec.test"}
