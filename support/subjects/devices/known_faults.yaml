# Upstream bugs that this subject's scenarios catch. docs/known-faults.md explains the fields.

- behaviour: RES-01
  cases: ["4"]
  subject: kubelet
  expected: true
  summary: the pod-resources API leaves out the CPUs that only an init container had, though the pod still holds them
  step: each CPU is either listed
  findings: {unlisted-init-cpus: ""}
  link: https://github.com/kubernetes/kubernetes/issues/126765
