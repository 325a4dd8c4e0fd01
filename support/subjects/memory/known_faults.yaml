# Upstream bugs that this subject's scenarios catch. docs/known-faults.md explains the fields.

- behaviour: MEM-03
  cases: ["6"]
  subject: kubelet
  expected: true
  summary: with the scope of a pod, the memory manager overlooks huge pages that only an init container asks for
  step: a guaranteed pod runs with these containers
  findings: {pod-rejected: 'is Failed; UnexpectedAdmissionError.*failed to find NUMA nodes to extend'}
  traits: [init container, huge pages, pod scope, static memory manager]
  link: https://github.com/kubernetes/kubernetes/issues/140814

- behaviour: MEM-05
  subject: kubelet
  expected: true
  summary: the memory manager does not count the huge pages of a pod that is not Guaranteed, and promises them again
  step: can allocate the huge pages that it asked for
  findings: {pages-refused: 'guaranteed-\S+ on \S+ cannot allocate .*(No space left|Cannot allocate)'}
  link: https://github.com/kubernetes/kubernetes/issues/134395
