@audit
Feature: The time of pinned CPUs is accounted for
  In a sample of a few seconds, each pinned CPU's time goes to its container, to others, to interrupts,
  to the hypervisor or to nobody. A loss counts from 5% of a CPU on, if two samples in a row have it.

  Background:
    Given the nodes on which pinned pods already run

  @AUDIT-10 @case.1
  Scenario: Nobody else takes their time
    Short-lived processes count, and so do the container's own exec probes.
    Then nobody else takes time on a pinned CPU, and none of its time is unexplained

  @AUDIT-10 @case.2
  Scenario: Interrupts do not take their time
    Those of a pod's own device are exempt.
    Then no interrupt, softirq or TLB shootdown takes time on a pinned CPU

  @AUDIT-10 @case.3
  Scenario: Pinned containers do not wait for memory or a disk
    Then no pinned container stalls in reclaim, in swap or on I/O

  @AUDIT-10 @case.4
  Scenario: Pinned containers do not stall the host
    Then no pinned container starves a thread of the kernel
