@resize
Feature: Resizing in place
  A running container's CPU and memory can be changed without a restart. The kubelet either
  applies the change to the cgroups, or says why not and leaves the container as it is.

  Rule: The limits of a container and of its pod follow a resize

    Background:
      Given the kubelet enforces CPU limits
      And a burstable pod runs with 200m to 400m of CPU

    @RSZ-01 @case.1 @non-guaranteed
    Scenario: Up
      When the container is resized to 300m to 600m of CPU and 200Mi of memory
      Then the container has a CPU quota of 600m
      And the pod has a CPU quota of 600m
      And the container has a memory limit of 200Mi
      And the pod has a memory limit of 200Mi
      And the pod still runs in the same container

    @RSZ-01 @case.2 @non-guaranteed
    Scenario: Down
      Given a kubelet that can lower a memory limit in place
      When the container is resized to 100m to 200m of CPU and 64Mi of memory
      Then the container has a CPU quota of 200m
      And the pod has a CPU quota of 200m
      And the container has a memory limit of 64Mi
      And the pod has a memory limit of 64Mi
      And the pod still runs in the same container

  Rule: A pinned container is never left with another number of CPUs than it is allocated

    @RSZ-02 @guaranteed @exclusive-cpus
    Scenario: A pinned container asks for another core
      Given a kubelet with the static CPU policy and any options
      And a guaranteed pod runs with the CPUs of one core
      When the container asks to be resized to the CPUs of two cores
      Then it either has the new amount to itself, or the resize is infeasible and it keeps its CPUs
      And the pod still runs in the same container

  Rule: A resize that does not fit waits for room

    @RSZ-03 @disruptive
    Scenario: Another pod holds the room, and then goes
      Given the kubelet enforces CPU limits
      And a guaranteed pod runs with the CPUs of more than half of the free cores
      And a burstable pod runs with 100m to 200m of CPU
      When the burstable container asks to be resized to the CPUs of more than half of the free cores
      Then the resize is deferred
      And the burstable container has a CPU quota of 200m
      When the guaranteed pod is deleted
      Then the resize happens
      And the burstable container has the CPU quota that it asked for
      And the pod still runs in the same container
