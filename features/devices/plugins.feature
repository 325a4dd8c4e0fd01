@devices @device-plugin
Feature: Devices from a plugin
  A device plugin tells the kubelet which GPUs or network cards the node has, and the kubelet
  hands them out. These scenarios use the extended resource that the setting "device" names.

  Rule: A device goes to one container at a time

    @DEV-01 @case.1
    Scenario: A container and a sidecar each have their own
      When a burstable pod runs with these containers:
        | name  | kind      | cpu                 | devices |
        | proxy | sidecar   | 100m to 200m of CPU | 1       |
        | app   | container | 100m to 200m of CPU | 1       |
      Then the sidecar has the devices that it asked for to itself
      And the container has the devices that it asked for to itself

    @DEV-01 @case.2 @disruptive
    Scenario: A pod waits for a device, and gets it when its holder goes
      Given a guaranteed pod runs with these containers:
        | cpu         | devices           |
        | 100m of CPU | all of the node's |
      When a burstable pod is left to the scheduler with these containers:
        | cpu                 | devices |
        | 100m to 200m of CPU | 1       |
      Then the scheduler finds too little for it
      When the guaranteed pod is deleted
      Then that pod runs
      And the container has the devices that it asked for to itself

  @topology-manager @guaranteed @disruptive
  Rule: With single-numa-node, a container's CPUs are beside its device

    Background:
      Given a node with several devices on each of its two NUMA nodes
      And a kubelet with the static CPU policy and any options
      And the topology manager policy is "single-numa-node"
      And a guaranteed pod runs with these containers:
        | cpu         | devices              |
        | 100m of CPU | all of a NUMA node's |

    @DEV-02
    Scenario Outline: With the scope of a <scope>, the CPUs of a <kind> follow the device that is left
      Given the topology manager scope is "<scope>"
      When a guaranteed pod runs with these containers:
        | name  | kind      | cpu                  | devices |
        | asker | <kind>    | the CPUs of one core | 1       |
        | app   | container | 100m of CPU          |         |
      Then the container "asker" has its CPUs on the NUMA node where the kernel has its devices

      Examples:
        | case | scope     | kind      |
        | 1    | container | container |
        | 2    | pod       | sidecar   |

    @DEV-02 @case.3
    Scenario: With no free CPU beside a free device, the pod is rejected
      Given the kubelet reserves all but one core of each NUMA node
      And a guaranteed pod runs with these containers:
        | cpu                  | devices |
        | the CPUs of one core | 1       |
      When a guaranteed pod asks for these containers:
        | cpu                                | devices |
        | the fewest CPUs that can be pinned | 1       |
      Then the kubelet rejects the pod with "TopologyAffinityError"
      When a guaranteed pod runs with the fewest CPUs that can be pinned
      Then the container has what it asked for to itself

  @disruptive
  Rule: The node follows its devices and their plugin

    @DEV-03 @case.1
    Scenario: A device that fails is not offered
      When an idle device is unplugged
      Then the node offers one device fewer
      When the device is plugged in again
      Then the node offers all of its devices again

    @DEV-03 @case.2
    Scenario: A plugin that restarts costs no pod its device
      Given a burstable pod runs with these containers:
        | cpu                 | devices |
        | 100m to 200m of CPU | 1       |
      When the device plugin restarts
      Then the pod still runs in the same container
      When a burstable pod is left to the scheduler with these containers:
        | cpu                 | devices |
        | 100m to 200m of CPU | 1       |
      Then that pod runs
      And each container has the devices that it asked for to itself
