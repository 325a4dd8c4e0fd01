@cpu-manager @guaranteed @exclusive-cpus
Feature: Caches, sockets and uneven cores
  A processor may have several L3 caches or NUMA nodes, and cores of different sizes.
  Threads that work together are fastest where they share a cache, or at least a socket.

  Rule: With prefer-align-cpus-by-uncorecache, a container that fits in an L3 cache is in one

    Background:
      Given a node with several L3 caches in a NUMA node, one of them entirely free
      And a kubelet with the static CPU policy

    @CPU-32
    Scenario Outline: With <option> <switch>
      Given the policy option "prefer-align-cpus-by-uncorecache" is on
      And the policy option "<option>" is <switch>
      When a guaranteed pod runs with the CPUs of an L3 cache
      Then the container has what it asked for to itself
      And the container has CPUs of one L3 cache

      Examples:
        | case | option                 | switch |
        | 1    | full-pcpus-only        | off    |
        | 2    | full-pcpus-only        | on     |
        | 3    | strict-cpu-reservation | on     |

    @CPU-32 @case.4
    Scenario: Without the option, any CPUs will do
      When a guaranteed pod runs with the CPUs of an L3 cache
      Then the container has what it asked for to itself

  Rule: With align-by-socket, a container that fits in a socket stays in it

    @CPU-33 @disruptive
    Scenario: A container that needs two NUMA nodes
      Given a node with several sockets of several NUMA nodes each
      And a kubelet with the static CPU policy
      And the policy option "align-by-socket" is on
      And the topology manager policy is "restricted"
      When a guaranteed pod runs with the CPUs of one core more than a NUMA node has
      Then the container has what it asked for to itself
      And the container has CPUs of one socket

  Rule: On uneven cores, no reserved CPU is pinned, and none twice

    @CPU-35
    Scenario Outline: Two containers of <amount>
      Given a node whose cores differ in size
      And a kubelet with the static CPU policy
      When a guaranteed pod runs with these containers:
        | cpu      |
        | <amount> |
        | <amount> |
      Then each container has <amount> to itself

      Examples:
        | case | amount |
        | 1    | 1 CPU  |
        | 2    | 2 CPUs |

    @CPU-39
    Scenario: A container gets no CPU that an earlier one has
      Given a node whose cores differ in size
      And a kubelet with the static CPU policy
      And CPUs are reserved by amount
      When a guaranteed pod runs with these containers:
        | cpu    |
        | 2 CPUs |
        | 4 CPUs |
      Then each container has what it asked for to itself

  Rule: On uneven cores, full-pcpus-only still means whole cores

    @CPU-40
    Scenario: A container of 2 CPUs shares no core
      Given a node whose cores differ in size
      And a kubelet with the static CPU policy
      And the policy option "full-pcpus-only" is on
      And CPUs are reserved by amount
      When a guaranteed pod runs with 2 CPUs
      Then the container has whole cores
