# Upstream bugs that this subject's scenarios catch. docs/known-faults.md explains the fields.

- behaviour: CPU-22
  subject: kubelet
  since: 1.22.0
  fixed: 1.37.0
  expected: true
  summary: a restarted kubelet counts a running pod's own cores as taken, and rejects the pod
  step: still runs in the same container
  findings: {pod-rejected: is Failed; SMTAlignmentError}
  traits: [full-pcpus-only, restart]
  link: https://github.com/kubernetes/kubernetes/issues/129078

- behaviour: CPU-24
  cases: ["1", "2"]
  subject: kubelet
  expected: true
  summary: CPUs that an init container had, and no later container reuses, stay out of the shared pool
  step: may run on every CPU that is not pinned
  findings: {lost-init-cpus: ""}
  traits: [init container]
  link: https://github.com/kubernetes/kubernetes/issues/112228

- behaviour: CPU-25
  cases: ["1"]
  subject: kubelet
  since: 1.32.0
  expected: true
  summary: under strict reservation a pod may empty the shared pool, whose containers then stay on its CPUs
  step: either rejected or has what it asked for
  findings: {overlap-from-empty-pool: ""}
  traits: [strict-cpu-reservation]
  link: https://github.com/kubernetes/kubernetes/issues/141196

- behaviour: CPU-25
  cases: ["2"]
  subject: kubelet
  since: 1.32.0
  expected: true
  summary: under strict reservation an init container may empty the shared pool for good, whose containers then stay on pinned CPUs
  step: either rejected or has what it asked for
  findings: {shared-overlap: "", wrong-cpus: it has the pinned}
  traits: [strict-cpu-reservation, init container]
  link: https://github.com/kubernetes/kubernetes/issues/141196

- behaviour: CPU-25
  cases: ["3"]
  subject: kubelet
  since: 1.32.0
  expected: true
  summary: under strict reservation a pod may empty the shared pool, and a restarted kubelet then refuses its own checkpoint
  step: the kubelet restarts
  findings: {kubelet-exits: default cpuset cannot be empty}
  traits: [strict-cpu-reservation, restart]
  link: https://github.com/kubernetes/kubernetes/issues/141196

- behaviour: CPU-37
  subject: kubelet
  expected: true
  summary: under full-pcpus-only the cores of an init container count as taken for the containers after it
  step: a guaranteed pod runs with these containers
  findings: {pod-rejected: 'is Failed; SMTAlignmentError.*not enough free physical CPUs'}
  traits: [full-pcpus-only, init container]
  link: docs/known-faults.md

- behaviour: CPU-38
  subject: kubelet
  expected: true
  condition: a NUMA node has enough free threads, but too few free cores
  summary: under full-pcpus-only the free threads of reserved cores count as room on their NUMA node, and are handed out
  step: has whole cores
  findings: {split-core: ""}
  traits: [full-pcpus-only, "reservation: one thread of each of two cores"]
  link: docs/known-faults.md

- behaviour: CPU-41
  cases: ["2"]
  subject: kubelet
  expected: true
  condition: the topology manager picks a NUMA node that has too few CPUs
  summary: under full-pcpus-only a container that outgrows its NUMA node gets the free threads of reserved cores there
  step: has whole cores
  findings: {split-core: ""}
  traits: [full-pcpus-only, best-effort, static memory manager, a partly reserved core]
  link: docs/known-faults.md

- behaviour: CPU-28
  subject: kubelet
  since: 1.31.0
  fixed: 1.38.0
  expected: true
  condition: the threads of a core have adjacent numbers
  summary: distribute-cpus-across-cores takes CPUs in the order of their numbers, whatever their cores
  step: has no two CPUs on one core
  findings: {same-core: 'CPUs \d+-\d+ are threads of one core'}
  traits: [distribute-cpus-across-cores]
  link: https://github.com/kubernetes/kubernetes/issues/140688

- behaviour: CPU-12
  subject: kubelet
  fixed: 1.33.0
  summary: a pinned container has a CPU quota
  step: has no CPU quota
  findings: {wrong-quota: has a quota of}
  link: https://github.com/kubernetes/kubernetes/issues/70585

- behaviour: CPU-12
  subject: kubelet
  since: 1.33.0
  summary: with the systemd driver, crun 1.21 turns "no quota" into 1% of a CPU; look for a crun with the fix
  step: has no CPU quota
  findings: {wrong-quota: 'a quota of 1000 µs in each 100000 µs, set in \S+\.scope'}
  link: https://github.com/containers/crun/pull/1794

- behaviour: CPU-20
  subject: kubelet
  fixed: 1.32.0
  summary: the CPUs of a deleted pod return to the shared pool only when another pod is admitted
  step: may run on every CPU that is not pinned
  findings: {lost-cpus: ""}
  traits: [deletion]
  link: https://github.com/kubernetes/kubernetes/issues/107074

- &uneven-cores
  behaviour: CPU-35
  subject: kubelet
  fixed: 1.38.0
  expected: true
  condition: a reserved CPU shares its core with a free one
  summary: where cores differ in size, the kubelet takes a core for whole when one thread is free, and pins a reserved CPU
  step: to itself|whole cores
  findings: {reserved-on-uneven-cores: ""}
  traits: []
  link: https://github.com/kubernetes/kubernetes/issues/124066

- <<: *uneven-cores
  behaviour: CPU-03
  expected: false

- <<: *uneven-cores
  behaviour: CPU-39
  condition: a core has at least twice the average number of threads
  summary: where cores differ in size, the kubelet takes a core for whole although a container has a part of it
  findings: {pinned-overlap: ""}
  traits: [uneven cores]

- <<: *uneven-cores
  behaviour: CPU-40
  fixed: null  # The fix of the others is in the choice of CPUs, and not in the check of full-pcpus-only.
  condition: a core has more threads than the container asks for
  summary: where cores differ in size, full-pcpus-only goes by their average size, and splits the larger ones
  findings: {split-core: ""}
  traits: [uneven cores, full-pcpus-only]

- behaviour: CPU-34
  cases: ["2"]
  subject: kubelet
  expected: true
  summary: the CPU manager never updates an ephemeral container's cpuset, so it stays on CPUs that are pinned later
  step: the ephemeral container may run on
  findings: {wrong-cpus: it has the pinned}
  link: docs/known-faults.md

- behaviour: CPU-36
  subject: kubelet
  expected: true
  summary: the kubelet compares a cpuset with what it last wrote, and not with the cgroup, so it repairs no drift
  step: gets its CPUs back
  findings: {wrong-cpus: ""}
  link: https://github.com/kubernetes/kubernetes/issues/138731

- behaviour: NUMA-05
  cases: ["1", "5"]
  subject: kubelet
  expected: true
  summary: a container is held to the NUMA node that its small init container was given, where it does not fit
  step: a guaranteed pod runs with these containers
  findings: {pod-rejected: is Failed; TopologyAffinityError}
  traits: [init container, a topology policy that rejects]
  link: https://github.com/kubernetes/kubernetes/issues/123816

- behaviour: POD-01
  cases: ["3"]
  subject: kubernetes
  fixed: 1.37.0
  expected: true
  summary: empty pod-level resources make a pod BestEffort, whatever its containers ask for
  step: the pod is guaranteed
  findings: {wrong-qos: is BestEffort}
  link: https://github.com/kubernetes/kubernetes/issues/135082
