@audit
Feature: The pods that were meant to be pinned
  The kubelet pins a container only if its whole pod is guaranteed, and says nothing when it does not.
  One injected container without limits is enough to leave a pod on the shared CPUs.

  @AUDIT-04
  Scenario: A container that asks for whole CPUs has them to itself
    Given the nodes on which containers already ask for whole CPUs
    Then each container with whole CPUs and requests equal to its limits is pinned
