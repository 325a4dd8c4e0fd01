# Upstream bugs that this subject's scenarios catch. docs/known-faults.md explains the fields.

- behaviour: HOST-01
  cases: ["3"]
  subject: kubelet
  expected: true
  summary: a restarted memory manager books a finished init container's memory again, and rejects the pod
  step: still runs in the same containers
  findings: {pod-rejected: 'is Failed; (UnexpectedAdmissionError.*memorymanager|TopologyAffinityError)'}
  traits: [init container, static memory manager, restart]
  link: https://github.com/kubernetes/kubernetes/issues/123971

- behaviour: HOST-01
  cases: ["4"]
  subject: kubelet
  expected: true
  summary: a restarted kubelet ends a running pod whose affinity no longer matches, which upstream's own tests expect
  step: still runs in the same containers
  findings: {pod-rejected: is Failed; NodeAffinity}
  link: https://github.com/kubernetes/kubernetes/issues/124586

- behaviour: HOST-01
  cases: ["5"]
  subject: kubelet
  expected: true
  condition: the kubelet admits the pod before the plugin has registered
  summary: a restarted kubelet rejects a running pod whose init container had a device
  step: still runs in the same containers
  findings: {pod-rejected: 'is Failed; UnexpectedAdmissionError.*no healthy devices'}
  traits: [init container, device, restart]
  link: https://github.com/kubernetes/kubernetes/issues/138446

- behaviour: HOST-01
  cases: ["6"]
  subject: kubelet
  fixed: 1.32.0
  summary: the memory manager returns a deleted pod's memory to the wrong NUMA node, and then refuses its own checkpoint
  step: the kubelet restarts
  findings: {kubelet-exits: machine state is different}
  traits: [static memory manager, restart]
  link: https://github.com/kubernetes/kubernetes/issues/113130

- behaviour: HOST-04
  cases: ["2"]
  subject: kubelet
  expected: true
  summary: after a reboot the kubelet admits pods before their device plugin runs, and rejects them
  step: runs again
  findings: {pod-rejected: 'is Failed; UnexpectedAdmissionError.*no healthy devices'}
  link: https://github.com/kubernetes/kubernetes/issues/125579

- behaviour: HOST-04
  cases: ["1"]
  subject: kubelet
  summary: the static memory manager refuses its checkpoint if a reboot has moved any memory to another NUMA node
  step: the node reboots
  findings: {kubelet-exits: machine state is different}
  link: https://github.com/kubernetes/kubernetes/issues/131253

- behaviour: HOST-05
  cases: ["2"]
  subject: kubelet
  expected: true
  summary: the static memory manager refuses its checkpoint once a NUMA node has other amounts, and the kubelet exits
  step: the kubelet restarts
  findings: {kubelet-exits: machine state is different}
  link: https://github.com/kubernetes/kubernetes/issues/131253

- behaviour: HOST-05
  cases: ["4"]
  subject: kubelet
  expected: true
  summary: the static CPU policy refuses its checkpoint once a CPU is offline, and the kubelet exits, as upstream documents
  step: the kubelet restarts
  findings: {kubelet-exits: current set of available CPUs}
  link: https://github.com/kubernetes/kubernetes/issues/67500
