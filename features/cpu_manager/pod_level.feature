@cpu-manager @pod-level-resources
Feature: Pod-level resources
  A pod can have requests and limits of its own, which its containers share. They decide its QoS
  class. Unless the kubelet has pod-level resource managers, none of its containers is then pinned.

  Background:
    Given a kubelet with the static CPU policy and any options
    And the policy option "strict-cpu-reservation" is off
    And the kubelet enforces CPU limits

  @POD-01 @case.1
  Scenario: The pod's limits bind a container that has none
    Given a kubelet without pod-level resource managers
    When a pod runs with pod-level resources of 1500m of CPU and 200Mi
    Then the pod is guaranteed
    And the pod has a CPU quota of 1500m
    And the pod has a memory limit of 200Mi
    And the container may run on every CPU that is not pinned, the reserved ones included

  @POD-01 @case.2
  Scenario: A container with whole CPUs of its own is not pinned
    Given a kubelet without pod-level resource managers
    When a pod runs with pod-level resources of 2 CPUs and 200Mi, and a container with 2 CPUs
    Then the pod is guaranteed
    And the container may run on every CPU that is not pinned, the reserved ones included

  @POD-01 @case.3 @guaranteed @exclusive-cpus
  Scenario: Empty pod-level resources change nothing
    When a pod runs with empty pod-level resources, and a container with the CPUs of one core
    Then the pod is guaranteed
    And the container has what it asked for to itself
