@audit @isolation
Feature: Isolation of pinned CPUs
  Kubernetes keeps other containers off a pinned CPU, and nothing else. Where the owner of a node promises
  more, the host's processes, interrupts and sandboxes must stay away too.

  Background:
    Given the nodes whose owner promises isolation
    And the nodes on which pinned pods already run

  @ISO-01
  Scenario: The host's processes stay away
    A kernel thread that is bound to one CPU is exempt.
    Then no thread of the host may run on a pinned CPU

  @ISO-02
  Scenario: Interrupts stay away
    Those of a pod's own device are exempt, and so are those that only the kernel can move.
    OpenShift promises it only to pods that ask, unless its performance profile says otherwise.
    Then no movable interrupt goes to a pinned CPU

  @ISO-03
  Scenario: Other pods' sandboxes stay away
    Then no other pod's sandbox may run on a pinned CPU

  @ISO-04
  Scenario: A pinned CPU shares its core with nobody
    Then nobody else has the sibling of a pinned CPU

  @ISO-05
  Scenario: The kernel isolates the right CPUs
    A kernel ignores a list that names a CPU which it does not have. rcu_nocbs may cover the reserved CPUs too.
    Given their kernels have isolcpus, nohz_full or rcu_nocbs
    Then those arguments cover every pinned CPU, and no reserved one

  @ISO-06
  Scenario: Received packets stay away
    Receive packet steering (RPS) hands a packet to any CPU of its queue's mask, wherever the interrupt came.
    Then no RPS mask of a network interface reaches a pinned CPU
