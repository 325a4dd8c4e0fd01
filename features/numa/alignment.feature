@topology-manager @guaranteed
Feature: NUMA alignment
  Memory is slow to reach from the CPUs of another NUMA node. The topology manager decides whether
  a pinned container may straddle NUMA nodes, and the memory manager keeps its memory close by.

  Background:
    Given a node with several NUMA nodes
    And a kubelet with the static CPU policy and any options

  Rule: With single-numa-node, a container is on one NUMA node or does not run

    Background:
      Given the topology manager policy is "single-numa-node"

    @NUMA-01 @case.1
    Scenario: A container that fits is on one NUMA node
      When a guaranteed pod runs with the CPUs of one core
      Then the container has what it asked for to itself
      And the container has CPUs of 1 NUMA node

    @NUMA-01 @case.2 @disruptive
    Scenario: A container that is larger than any NUMA node is rejected
      Given a guaranteed pod runs with the CPUs of one core
      When a guaranteed pod asks for the CPUs of one core more than a NUMA node has
      Then the kubelet rejects the pod with "TopologyAffinityError"

    @NUMA-03 @disruptive
    Scenario: With the scope of a pod, its containers stay together
      Given the topology manager scope is "pod"
      When a guaranteed pod runs with these containers:
        | cpu                          |
        | half the CPUs of a NUMA node |
        | half the CPUs of a NUMA node |
      Then each container has what it asked for to itself
      And all the containers are on the same NUMA node

    @NUMA-04 @memory-manager
    Scenario: The static memory manager keeps a pinned container's memory close
      Given the static memory manager
      And a burstable pod runs with 100m to 200m of CPU
      When a guaranteed pod runs with the CPUs of one core
      Then the guaranteed container has CPUs of 1 NUMA node
      And the guaranteed container may use only the memory next to its CPUs
      But the burstable container may use the memory of every NUMA node

  @disruptive
  Rule: When the free CPUs are split, the policy decides

    Background:
      Given the kubelet reserves all but one core of each NUMA node

    @NUMA-02 @case.1
    Scenario: The restricted policy rejects a container that could have fitted one NUMA node
      Given the topology manager policy is "restricted"
      When a guaranteed pod asks for the CPUs of two cores
      Then the kubelet rejects the pod with "TopologyAffinityError"
      When a guaranteed pod runs with the CPUs of one core
      Then the container has CPUs of 1 NUMA node

    @NUMA-02 @case.2
    Scenario: The best-effort policy admits it
      Given the topology manager policy is "best-effort"
      When a guaranteed pod runs with the CPUs of two cores
      Then the container has what it asked for to itself
      And the container has CPUs of 2 NUMA nodes

  @disruptive
  Rule: A pod that fits without an init container or a sidecar fits with a small one

    @NUMA-05
    Scenario Outline: Under <policy> with the scope of a <scope>, a small <kind>
      Given one NUMA node is entirely free
      And the topology manager policy is "<policy>"
      And the topology manager scope is "<scope>"
      When a guaranteed pod runs with these containers:
        | kind      | cpu                     |
        | <kind>    | <amount>                |
        | container | the CPUs of a NUMA node |
      Then the container has what it asked for to itself
      And the container has CPUs of 1 NUMA node

      Examples:
        | case | policy           | scope     | kind           | amount                             |
        | 1    | single-numa-node | container | init container | the fewest CPUs that can be pinned |
        | 2    | single-numa-node | container | sidecar        | the fewest CPUs that can be pinned |
        | 3    | single-numa-node | pod       | init container | the fewest CPUs that can be pinned |
        | 4    | single-numa-node | pod       | sidecar        | 100m of CPU                        |
        | 5    | restricted       | container | init container | the fewest CPUs that can be pinned |
        | 6    | restricted       | pod       | init container | the fewest CPUs that can be pinned |
        | 7    | best-effort      | container | sidecar        | the fewest CPUs that can be pinned |

  Rule: With prefer-closest-numa-nodes, a container that needs several NUMA nodes gets the closest

    @NUMA-06 @disruptive
    Scenario: A container that needs two of four NUMA nodes
      Given a node whose NUMA nodes are not all equally far apart
      And the topology manager policy is "restricted"
      And the topology manager prefers the closest NUMA nodes
      When a guaranteed pod runs with the CPUs of one core more than a NUMA node has
      Then the container has CPUs of 2 NUMA nodes
      And the container has CPUs of the closest NUMA nodes that had room
