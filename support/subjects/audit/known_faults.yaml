# Upstream bugs that this subject's scenarios catch. docs/known-faults.md explains the fields.
# None is `expected`: what an audit finds is damage on a running node, whoever has caused it.

- behaviour: AUDIT-03
  cases: ["1"]
  subject: nfd
  summary: NFD says nothing of multithreading on a node with an offline CPU
  step: labels agree with what the node itself shows
  findings: {label-missing: '/cpu-hardware_multithreading, which should be \w+ \(kernel \S+, an offline CPU\)$'}
  link: docs/known-faults.md
