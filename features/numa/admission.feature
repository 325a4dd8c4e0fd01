@topology-manager @guaranteed @disruptive
Feature: A pod that fits is admitted
  Whether a pod fits is worked out by trying every NUMA node for each of its containers, with the
  CPUs, memory, huge pages and devices that other pods have left.

  @NUMA-07
  Scenario: Room that a deleted pod has left is used, and kept over a restart
    Given a node with two NUMA nodes
    And a kubelet with the static CPU policy
    And the topology manager policy is "single-numa-node"
    And the topology manager scope is "pod"
    And one NUMA node is entirely free
    And a guaranteed pod runs with these containers:
      | name   | cpu                     |
      | holder | the CPUs of a NUMA node |
    When the pod of the container "holder" is deleted
    And a guaranteed pod asks for these containers:
      | name  | cpu                   |
      | large | the CPUs of two cores |
      | small | the CPUs of one core  |
    Then the pod runs if it fits
    And the container "small" is on the NUMA node of the container "large"
    When the kubelet restarts
    Then the kubelet has ended no pod
    And the kubelet has not exited by itself
