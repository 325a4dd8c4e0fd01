@cpu-manager @strict-cpu-reservation @reserved-cpus
Feature: Strict CPU reservation
  With strict-cpu-reservation, the reserved CPUs belong to the system alone.
  No container runs on them, pinned or not.

  Background:
    Given a kubelet with the static CPU policy and any options
    And the policy option "strict-cpu-reservation" is on

  @CPU-06 @core @non-guaranteed
  Scenario Outline: CPUs reserved by <way> are not in the shared pool
    Given CPUs are reserved by <way>
    When a burstable pod runs with 100m to 200m of CPU
    Then the container may run on every CPU that is neither pinned nor reserved

    Examples:
      | case | way    |
      | 1    | amount |
      | 2    | list   |

  @CPU-07 @core @guaranteed @non-guaranteed @exclusive-cpus
  Scenario: Neither a pinned CPU nor a reserved one is in the shared pool
    Given a guaranteed pod runs with the fewest CPUs that can be pinned
    When a burstable pod runs with 200m to 300m of CPU
    Then the guaranteed container has what it asked for to itself
    And the burstable container may run on every CPU that is neither pinned nor reserved

  @CPU-25 @case.1 @disruptive @guaranteed @exclusive-cpus
  Scenario: A shared container does not end up on pinned CPUs when there are no others
    Given the policy option "full-pcpus-only" is off
    And a topology manager policy that rejects no pod
    And a best-effort pod runs
    When a guaranteed pod asks for every free CPU
    Then the pod is either rejected or has what it asked for to itself

  @CPU-25 @case.2 @disruptive @guaranteed @exclusive-cpus
  Scenario: Nor does it when only an init container has asked for them all
    Given the policy option "full-pcpus-only" is off
    And a topology manager policy that rejects no pod
    And a best-effort pod runs
    When a guaranteed pod asks for these containers:
      | kind           | cpu            |
      | init container | every free CPU |
      | container      | 1 CPU          |
    Then the pod is either rejected or has what it asked for to itself

  @CPU-25 @case.3 @disruptive @guaranteed
  Scenario: The kubelet starts again after a pod has asked for them all
    Given the policy option "full-pcpus-only" is off
    And a topology manager policy that rejects no pod
    And a best-effort pod runs
    When a guaranteed pod asks for every free CPU
    And the kubelet restarts
    Then the kubelet has ended no pod
