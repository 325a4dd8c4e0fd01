@cpu-manager @guaranteed @exclusive-cpus
Feature: Exclusive CPUs
  Under the static policy, a container of a guaranteed pod that asks for whole CPUs is pinned.
  It has exactly that many to itself: none is reserved, and no other container may run on them.
  The kubelet packs them onto as few physical cores as it can.

  Background:
    Given a kubelet with the static CPU policy and any options
    And the policy option "distribute-cpus-across-cores" is off

  Rule: A pinned container has what it asked for, on as few cores as possible

    @CPU-03 @core
    Scenario Outline: A container of <amount>
      When a guaranteed pod runs with <amount>
      Then the container has <amount> to itself
      And the container has whole cores, apart from any CPU left over

      Examples:
        | case | amount |
        | 1    | 1 CPU  |
        | 2    | 2 CPUs |
        | 3    | 3 CPUs |

    @CPU-04 @core
    Scenario Outline: Containers of <first> and <second> in one pod
      When a guaranteed pod runs with these containers:
        | cpu      |
        | <first>  |
        | <second> |
      Then the first container has <first> to itself
      And the second container has <second> to itself
      And each container has whole cores, apart from any CPU left over

      Examples:
        | case | first  | second |
        | 1    | 1 CPU  | 2 CPUs |
        | 2    | 3 CPUs | 2 CPUs |
        | 3    | 4 CPUs | 2 CPUs |

    @CPU-05 @core @health
    Scenario: Two pods get different CPUs
      Given a guaranteed pod runs with 2 CPUs
      When a guaranteed pod runs with 2 CPUs
      Then each container has 2 CPUs to itself
      And each container has whole cores, apart from any CPU left over

  Rule: A sidecar keeps its CPUs, and an init container hands its own on

    @CPU-14 @core @sidecar
    Scenario: A sidecar takes over from an init container
      When a guaranteed pod runs with these containers:
        | kind           | cpu                                |
        | init container | the fewest CPUs that can be pinned |
        | sidecar        | the fewest CPUs that can be pinned |
        | container      | the fewest CPUs that can be pinned |
      Then the init container had as many CPUs as it asked for
      And the sidecar has the CPUs that the init container had
      And the sidecar has what it asked for to itself
      And the container has what it asked for to itself
