@memory @memory-manager @guaranteed
Feature: The memory manager
  The static memory manager books a guaranteed container's memory and huge pages on as few NUMA
  nodes as it can. The topology manager then puts the container's CPUs beside them.

  Background:
    Given a node with two NUMA nodes
    And a kubelet with the static CPU policy and any options

  Rule: With single-numa-node, all of a container's memory is on one NUMA node

    Background:
      Given the static memory manager
      And the topology manager policy is "single-numa-node"

    @MEM-02 @huge-pages
    Scenario: The pages are where the CPUs are
      Given a guaranteed pod runs with these containers:
        | cpu                  | huge pages |
        | the CPUs of one core | 2 pages    |
      When the container allocates its huge pages and touches its memory
      Then the container has CPUs of 1 NUMA node
      And the pages of the container are on the NUMA node of its CPUs

    @MEM-03 @disruptive
    Scenario Outline: With the scope of a <scope>, the <what> of one <kind> can decide the NUMA node
      Given the topology manager scope is "<scope>"
      And a guaranteed pod runs with these containers:
        | name   | cpu         | <what>                     |
        | holder | 100m of CPU | over half of a NUMA node's |
      When a guaranteed pod runs with these containers:
        | name  | kind      | cpu                  | <what>                     |
        | asker | <kind>    | the CPUs of one core | over half of a NUMA node's |
        | app   | container | the CPUs of one core |                            |
      Then the container "<judged>" has the memory of another NUMA node than the container "holder"
      And the container "<judged>" may use only the memory next to its CPUs

      Examples:
        | case | scope     | what       | kind           | judged |
        | 1    | container | memory     | container      | asker  |
        | 2    | container | huge pages | sidecar        | asker  |
        | 3    | container | huge pages | init container | app    |
        | 4    | pod       | huge pages | container      | app    |
        | 5    | pod       | memory     | sidecar        | app    |
        | 6    | pod       | huge pages | init container | app    |

    @MEM-04 @case.1 @disruptive
    Scenario: What fits on no NUMA node is rejected, and leaves nothing booked
      When a guaranteed pod asks for these containers:
        | cpu         | memory                    |
        | 100m of CPU | more than a NUMA node has |
      Then the kubelet rejects the pod with "TopologyAffinityError"
      When a guaranteed pod runs with these containers:
        | cpu         | memory                     |
        | 100m of CPU | over half of a NUMA node's |
      Then the container may use the memory of 1 NUMA node

    @MEM-06 @case.1 @disruptive
    Scenario: Memory returns when its pod goes
      Given the topology manager scope is "container"
      And a guaranteed pod runs with these containers:
        | cpu         | memory                     |
        | 100m of CPU | over half of a NUMA node's |
        | 100m of CPU | over half of a NUMA node's |
      When a guaranteed pod asks for these containers:
        | cpu         | memory                     |
        | 100m of CPU | over half of a NUMA node's |
      Then the memory manager rejects the pod
      When the guaranteed pod is deleted
      And a guaranteed pod runs with these containers:
        | cpu         | memory                     |
        | 100m of CPU | over half of a NUMA node's |
      Then the container may use the memory of 1 NUMA node

    @MEM-06 @case.2 @disruptive
    Scenario: A container reuses the memory of its init container
      Given the topology manager scope is "pod"
      When a guaranteed pod runs with these containers:
        | kind           | cpu         | memory                     |
        | init container | 100m of CPU | over half of a NUMA node's |
        | container      | 100m of CPU | over half of a NUMA node's |
      Then the container may use the memory of 1 NUMA node

  # By design, NUMA nodes that one container spans take no container that would fit on one of them.
  Rule: With restricted, a container spans NUMA nodes if it must

    @MEM-04 @case.2 @disruptive
    Scenario: What fits on no NUMA node spans two, and frees both when it goes
      Given the static memory manager
      And the topology manager policy is "restricted"
      When a guaranteed pod runs with these containers:
        | cpu         | memory                    |
        | 100m of CPU | more than a NUMA node has |
      Then the container may use the memory of 2 NUMA nodes
      When the guaranteed pod is deleted
      And a guaranteed pod runs with 100m of CPU
      Then the container may use the memory of 1 NUMA node

  Rule: Without the static memory manager no memory is pinned

    @MEM-06 @case.3
    Scenario: A pinned container may use all memory
      Given the kubelet setting "memoryManagerPolicy" is "None"
      When a guaranteed pod runs with the fewest CPUs that can be pinned
      Then the container has what it asked for to itself
      And the container may use the memory of every NUMA node
