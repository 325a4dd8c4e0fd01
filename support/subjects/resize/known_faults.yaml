# Upstream bugs that this subject's scenarios catch. docs/known-faults.md explains the fields.

- behaviour: RSZ-02
  subject: kubelet
  fixed: 1.32.0
  summary: the kubelet accepts the resize of a pinned container, which keeps the CPUs that it had
  step: either has the new amount
  findings: {wrong-cpus: that is \d+ CPU}
  traits: [resize]
  link: https://github.com/kubernetes/kubernetes/issues/127262
