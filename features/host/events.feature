@host @restarts @disruptive
Feature: Events on the host
  Nodes are patched, their services restarted and their machines rebooted, under running pods.
  Since such events are slow, one scenario puts several kinds of container through each.

  Background:
    Given a kubelet with the static CPU policy and any options

  @guaranteed @exclusive-cpus @memory-manager
  Rule: CPUs, memory and huge pages outlast an event

    Background:
      Given the static memory manager
      And the topology manager policy is "single-numa-node"
      And the topology manager scope is "container"
      And the kubelet enforces CPU limits
      And a burstable pod runs with 100m to 200m of CPU
      And a guaranteed pod runs with these containers:
        | kind           | cpu                                | huge pages |
        | init container | the fewest CPUs that can be pinned |            |
        | sidecar        | the fewest CPUs that can be pinned |            |
        | container      | the CPUs of one core               | 2 pages    |

    @HOST-01 @case.1
    Scenario: The kubelet restarts
      When the kubelet restarts
      Then each pod still runs in the same containers
      And every container has the same CPUs, memory nodes and limits as before
      And each pinned container has what it asked for to itself

    @HOST-02
    Scenario: systemd reloads
      When systemd reloads its units
      Then every container has the same CPUs, memory nodes and limits as before
      And each pinned container has what it asked for to itself

    @HOST-03 @case.1
    Scenario: The runtime restarts
      When the container runtime restarts
      Then each pod still runs in the same containers
      And every container has the same CPUs, memory nodes and limits as before
      And each pinned container has what it asked for to itself

    @HOST-04 @case.1
    Scenario: The node reboots
      When the node reboots
      Then each pod runs again
      And each pinned container has what it asked for to itself
      And each pinned container may use only the memory next to its CPUs
      And the guaranteed container can allocate the huge pages that it asked for

    @HOST-06
    Scenario: The kubelet is upgraded
      When the kubelet is upgraded
      Then each pod still runs in the same containers
      And every container has the same CPUs, memory nodes and limits as before
      And each pinned container has what it asked for to itself

  @devices
  Rule: Devices outlast an event

    Background:
      Given a burstable pod runs with these containers:
        | cpu                 | devices |
        | 100m to 200m of CPU | 1       |

    @HOST-01 @case.2
    Scenario: The kubelet restarts
      When the kubelet restarts
      Then each pod still runs in the same containers
      And the container has the devices that it asked for to itself

    @HOST-03 @case.2
    Scenario: The runtime restarts
      When the container runtime restarts
      Then each pod still runs in the same containers
      And the container has the devices that it asked for to itself

    @HOST-04 @case.2
    Scenario: The node reboots
      When the node reboots
      Then each pod runs again
      And the container has the devices that it asked for to itself

  Rule: A restarted kubelet takes no pod for a new one

    @HOST-01 @case.3 @guaranteed @memory-manager
    Scenario: Pods whose init containers had much memory
      Given a node with two NUMA nodes
      And the static memory manager
      And the topology manager policy is "single-numa-node"
      And a guaranteed pod runs with these containers:
        | kind           | cpu                                | memory                     |
        | init container | the fewest CPUs that can be pinned | over half of a NUMA node's |
        | container      | the fewest CPUs that can be pinned | over half of a NUMA node's |
      When the kubelet restarts
      Then each pod still runs in the same containers

    @HOST-01 @case.4
    Scenario: A pod that would no longer choose the node
      Given a pod runs that chooses its node by the labels
      When the node's labels change so that the pod would not choose it
      And the kubelet restarts
      Then each pod still runs in the same containers

    @HOST-01 @case.5 @devices
    Scenario: A pod whose init container had a device
      Given a burstable pod runs with these containers:
        | kind           | cpu                 | devices |
        | init container | 100m to 200m of CPU | 1       |
        | container      | 100m to 200m of CPU | 1       |
      When the kubelet restarts
      Then each pod still runs in the same containers

    # A kubelet may free a pod's memory only when it admits the next. One of the same size would hide a wrong booking.
    @HOST-01 @case.6 @guaranteed @memory-manager
    Scenario: A pod across NUMA nodes, whose neighbour has gone
      Given a node with two NUMA nodes
      And the static memory manager
      And the topology manager policy is "best-effort"
      And a guaranteed pod runs with these containers:
        | cpu         | memory                    |
        | 100m of CPU | more than a NUMA node has |
      And a guaranteed pod runs with these containers:
        | cpu         | memory |
        | 100m of CPU | 300Mi  |
      When the newest pod is deleted
      And a guaranteed pod runs with 100m of CPU
      And the kubelet restarts
      Then each pod still runs in the same containers
