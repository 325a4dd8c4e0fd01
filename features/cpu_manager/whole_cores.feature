@cpu-manager @smt-alignment @guaranteed
Feature: Whole physical cores
  Two threads of one core share its caches, so a pinned container can be slowed by whoever runs
  on the other thread. With full-pcpus-only the kubelet hands out whole cores or nothing.

  Background:
    Given a node with simultaneous multithreading
    And a kubelet with the static CPU policy and any options
    And the policy option "full-pcpus-only" is on

  Rule: A request that would split a core is rejected

    @CPU-08 @core
    Scenario Outline: One CPU is less than a core, with strict reservation <strict>
      Given the policy option "strict-cpu-reservation" is <strict>
      And a guaranteed pod runs with the CPUs of one core
      When a guaranteed pod asks for 1 CPU
      Then the kubelet rejects the pod with "SMTAlignmentError"

      @smoke
      Examples:
        | case | strict |
        | 1    | off    |

      @strict-cpu-reservation
      Examples:
        | case | strict |
        | 2    | on     |

    @CPU-27 @disruptive @reserved-cpus
    Scenario: Free threads of different cores do not add up to a core
      Given the kubelet reserves one thread of each of two cores
      And a topology manager policy that rejects no pod
      When a guaranteed pod asks for the CPUs of one core more than are free
      Then the kubelet rejects the pod with "SMTAlignmentError"
      When a guaranteed pod runs with the CPUs of one core
      Then the container has whole cores

  Rule: A request for whole cores gets whole cores

    @CPU-09 @core @exclusive-cpus
    Scenario Outline: All the threads of one core, with strict reservation <strict>
      Given the policy option "strict-cpu-reservation" is <strict>
      When a guaranteed pod runs with the CPUs of one core
      Then the container has what it asked for to itself
      And the container has whole cores

      Examples:
        | case | strict |
        | 1    | off    |

      @strict-cpu-reservation
      Examples:
        | case | strict |
        | 2    | on     |

    @CPU-37 @disruptive @exclusive-cpus
    Scenario: A container can have the cores that its init container had
      When a guaranteed pod runs with these containers:
        | kind           | cpu                                          |
        | init container | the CPUs of more than half of the free cores |
        | container      | the CPUs of more than half of the free cores |
      Then the container has what it asked for to itself
      And the container has whole cores

    @CPU-38 @disruptive @reserved-cpus @topology-manager
    Scenario: A NUMA node with too few whole cores is passed over, whatever threads it has free
      Given a node with two NUMA nodes
      And the kubelet reserves one thread of each of two cores
      And the topology manager policy is "single-numa-node"
      When a guaranteed pod runs with the CPUs of all but one core of a NUMA node
      Then the container has whole cores
      And the container has CPUs of 1 NUMA node

    # The first pod's memory is on one NUMA node. So the second one's cannot span both, and its hint names only one.
    @CPU-41 @disruptive @reserved-cpus @topology-manager @memory-manager
    Scenario Outline: A container outgrows the NUMA node of its memory, and the kubelet reserves <reserved>
      Given a node with two NUMA nodes
      And the kubelet reserves <reserved>
      And the topology manager policy is "best-effort"
      And the static memory manager
      And a guaranteed pod runs with 100m of CPU
      When a guaranteed pod runs with the CPUs of one core more than a NUMA node has
      Then each pinned container has whole cores

      Examples:
        | case | reserved                        |
        | 1    | one whole core                  |
        | 2    | one thread of each of two cores |
