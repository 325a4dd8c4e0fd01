@cpu-manager @guaranteed @exclusive-cpus @restarts
Feature: Pinning outlasts restarts
  Kubelets are upgraded and processes crash. Neither moves a pinned container, or ends it.

  Background:
    Given a kubelet with the static CPU policy and any options

  @CPU-21 @disruptive
  Scenario: The kubelet restarts
    Given a guaranteed pod runs with the CPUs of one core
    When the kubelet restarts
    Then the pod still runs in the same container
    And the container has the same CPUs as before
    And the container has what it asked for to itself

  @CPU-22 @disruptive @smt-alignment
  Scenario: The kubelet restarts under a pod that holds most of the cores
    Given a node with simultaneous multithreading
    And the policy option "full-pcpus-only" is on
    And the topology manager policy is "none"
    And a guaranteed pod runs with the CPUs of more than half of the free cores
    When the kubelet restarts
    Then the pod still runs in the same container
    And the container has the same CPUs as before

  @CPU-23
  Scenario: The container restarts
    Given a guaranteed pod runs with the CPUs of one core
    When the container's process exits and the kubelet starts it again
    Then the container has the same CPUs as before
    And the container has what it asked for to itself

  # The kubelet writes a new container's cpuset once more in any case, so one repair would prove nothing.
  @CPU-36
  Scenario: A cpuset that is altered on the node is repaired each time
    Given a guaranteed pod runs with 2 CPUs
    When somebody narrows the container's cpuset on the node
    Then the container gets its CPUs back
    When somebody narrows the container's cpuset on the node
    Then the container gets its CPUs back
