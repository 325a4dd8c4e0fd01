@cpu-manager @non-guaranteed
Feature: The shared pool
  Every container that is not pinned runs in the shared pool: all the CPUs that no pinned
  container holds. The CPUs reserved for the system are never pinned, but they are in the pool.

  Rule: The pool is every CPU that is not pinned

    Background:
      Given a kubelet with the static CPU policy and any options
      And the policy option "strict-cpu-reservation" is off

    @CPU-01 @core @reserved-cpus
    Scenario Outline: CPUs reserved by <way> are in the pool
      Given CPUs are reserved by <way>
      When a burstable pod runs with 100m to 200m of CPU
      Then the container may run on every CPU that is not pinned, the reserved ones included

      Examples:
        | case | way    |
        | 1    | amount |
        | 2    | list   |

    @CPU-02 @core @smoke @health @guaranteed @reserved-cpus @exclusive-cpus
    Scenario: A pinned CPU is not in the pool
      Given a guaranteed pod runs with the fewest CPUs that can be pinned
      When a burstable pod runs with 200m to 300m of CPU
      Then the guaranteed container has what it asked for to itself
      And the burstable container may run on every CPU that is not pinned, the reserved ones included

    @CPU-20 @guaranteed @exclusive-cpus
    Scenario: A running container makes way for a pinned one, and gets the CPUs back
      Given a burstable pod runs with 100m to 200m of CPU
      When a guaranteed pod runs with the CPUs of one core
      Then the guaranteed container has what it asked for to itself
      When the guaranteed pod is deleted
      Then the burstable container may run on every CPU that is not pinned, the reserved ones included

    @CPU-24 @guaranteed @exclusive-cpus
    Scenario Outline: No CPU is lost after an init container of <init> and a container of <amount>
      Given a burstable pod runs with 100m to 200m of CPU
      When a guaranteed pod runs with these containers:
        | kind           | cpu      |
        | init container | <init>   |
        | container      | <amount> |
      Then the guaranteed container has <amount> to itself
      And the burstable container may run on every CPU that is not pinned, the reserved ones included

      Examples:
        | case | init   | amount |
        | 1    | 2 CPUs | 1 CPU  |
        | 2    | 1 CPU  | 2 CPUs |
        | 3    | 2 CPUs | 2 CPUs |

    @CPU-26
    Scenario Outline: A <class> pod with <amount> is not pinned
      When a <class> pod runs with <amount>
      Then the container may run on every CPU that is not pinned, the reserved ones included

      Examples:
        | case | class      | amount       |
        | 1    | burstable  | 2 CPUs       |
        | 2    | guaranteed | 1500m of CPU |

  Rule: Without the static policy nothing is pinned

    @CPU-26 @case.3 @guaranteed
    Scenario: A guaranteed pod with whole CPUs shares them all
      Given a kubelet with the none CPU policy
      When a guaranteed pod runs with 1 CPU
      Then the container may run on every CPU that is not pinned, the reserved ones included

  Rule: An ephemeral container is in the pool too

    Background:
      Given a kubelet with the static CPU policy and any options
      And the policy option "strict-cpu-reservation" is off

    @CPU-34 @case.1 @guaranteed @exclusive-cpus
    Scenario: It does not get the CPUs of the pinned pod that it joins
      Given a guaranteed pod runs with the CPUs of one core
      When the pod gets an ephemeral container
      Then the ephemeral container may run on every CPU that is not pinned, the reserved ones included
      And the guaranteed container has what it asked for to itself

    @CPU-34 @case.2 @guaranteed @exclusive-cpus
    Scenario: It makes way for a pinned container
      Given a best-effort pod runs
      And the pod gets an ephemeral container
      When a guaranteed pod runs with the CPUs of one core
      Then the best-effort container may run on every CPU that is not pinned, the reserved ones included
      And the ephemeral container may run on every CPU that is not pinned, the reserved ones included
