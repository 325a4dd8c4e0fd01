@topology-updater
Feature: NUMA zones
  The topology updater publishes a NodeResourceTopology for its node, with a zone for each NUMA
  node. A scheduler reads from it how much each zone has left, and so must be able to trust it.

  Background:
    Given a kubelet with the static CPU policy and any options

  Rule: The zones describe the node

    Background:
      Given a topology updater

    @NRT-01 @core @smoke
    Scenario: Each NUMA node is a zone
      Then the node's NodeResourceTopology names the kubelet's topology policy and scope
      And it has a zone for each NUMA node, with the cost of reaching each
      And each zone has the capacity of its NUMA node's CPUs
      And no zone has more available than allocatable, or more allocatable than its capacity

  Rule: Only what is pinned is taken from a zone

    Background:
      Given a topology updater
      And the updater has seen the node at rest

    @NRT-02 @case.1 @core @non-guaranteed
    Scenario: A best-effort pod takes nothing
      When a best-effort pod runs
      Then a scan that has seen the pod finds no fewer CPUs available

    @NRT-02 @case.2 @core @guaranteed
    Scenario: A guaranteed pod with half a CPU takes nothing
      When a guaranteed pod runs with 500m of CPU
      Then a scan that has seen the pod finds no fewer CPUs available

    @NRT-03 @core @guaranteed
    Scenario: A pinned pod takes its CPUs, and gives them back
      When a guaranteed pod runs with the fewest CPUs that can be pinned
      Then the available CPUs fall by those that are pinned, in the zones where they are
      When the guaranteed pod is deleted
      Then the available CPUs are as they were before

    @NRT-20 @guaranteed
    Scenario: A pinned container counts even beside one that is not
      When a guaranteed pod runs with these containers:
        | cpu                                |
        | the fewest CPUs that can be pinned |
        | 100m of CPU                        |
      Then the available CPUs fall by those that are pinned, in the zones where they are

    @NRT-21 @guaranteed
    Scenario: A pinned pod that has finished holds nothing
      When a guaranteed pod runs with the fewest CPUs that can be pinned
      Then the available CPUs fall by those that are pinned, in the zones where they are
      When the pod finishes and is not deleted
      Then the available CPUs are as they were before

    @NRT-23 @case.2
    Scenario: The fingerprint follows the pods
      When a burstable pod runs with 100m to 200m of CPU
      Then the fingerprint is that of the pods on the node
      When the burstable pod is deleted
      Then the fingerprint is that of the pods on the node

    @NRT-24 @guaranteed @memory-manager
    Scenario: With the static memory manager, a guaranteed pod takes memory too
      Given the static memory manager
      When a guaranteed pod runs with the fewest CPUs that can be pinned
      Then the available memory falls by the container's, in the zone where it is

  Rule: The updater does as it is configured

    @NRT-22 @case.1 @guaranteed
    Scenario: The kubelet's events alone bring an update
      Given a topology updater with no timer
      When a guaranteed pod runs with the fewest CPUs that can be pinned
      Then the available CPUs of each zone are those that are neither reserved nor pinned

    @NRT-22 @case.2 @guaranteed
    Scenario: The timer alone brings an update
      Given a topology updater that does not watch the kubelet
      And the updater has seen the node at rest
      When a guaranteed pod runs with the fewest CPUs that can be pinned
      Then the available CPUs of each zone are those that are neither reserved nor pinned

    @NRT-23 @case.1
    Scenario: An excluded resource is hidden
      Given a topology updater that excludes "cpu"
      Then it has a zone for each NUMA node, with the cost of reaching each
      But no zone shows "cpu"

  Rule: The zones show huge pages and devices too

    Background:
      Given a topology updater

    @NRT-25 @case.1 @huge-pages @memory-manager @guaranteed
    Scenario: Huge pages
      Given the static memory manager
      When a guaranteed pod runs with these containers:
        | cpu         | huge pages |
        | 100m of CPU | 2 pages    |
      Then each zone shows the huge pages of its NUMA node, less those that containers hold

    @NRT-25 @case.2 @devices
    Scenario: Devices
      When a burstable pod runs with these containers:
        | cpu                 | devices |
        | 100m to 200m of CPU | 1       |
      Then each zone shows the devices of its NUMA node, less those that containers hold

    @NRT-25 @case.3 @devices @disruptive
    Scenario: A device that appears after the updater has started
      Given an idle device is unplugged
      And the node offers one device fewer
      And the topology updater has started anew
      When the device is plugged in again
      Then the node offers all of its devices again
      And each zone shows the devices of its NUMA node, less those that containers hold
