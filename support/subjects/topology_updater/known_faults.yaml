# Upstream bugs that this subject's scenarios catch. docs/known-faults.md explains the fields.

- behaviour: NRT-20
  subject: nfd
  fixed: 0.18.0
  summary: the updater overlooks a pinned container whose pod has one that is not
  step: the available CPUs fall
  findings: {available-too-high: has available cpu}
  link: https://github.com/kubernetes-sigs/node-feature-discovery/pull/1979

- behaviour: NRT-21
  subject: kubelet
  fixed: 1.32.0
  summary: the kubelet still lists a finished pod as holding its CPUs
  step: as they were before
  findings: {available-too-low: has available cpu}
  link: https://github.com/kubernetes/kubernetes/issues/119423

- behaviour: NRT-25
  cases: ["3"]
  subject: nfd
  expected: true
  summary: the updater reads what is allocatable only when it starts, so a device that comes later is missing
  step: each zone shows the devices
  findings: {allocatable-too-low: "", available-too-low: ""}
  link: https://github.com/kubernetes-sigs/node-feature-discovery/issues/1424
