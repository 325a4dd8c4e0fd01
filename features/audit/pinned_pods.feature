@audit
Feature: The pinned pods that already run
  What holds for a new pod should hold for those that have been running for months, through
  upgrades and restarts. An audit starts no workload and changes no setting. It names each offender,
  be it a regular, an init or an ephemeral container.

  Background:
    Given the nodes on which pinned pods already run

  @AUDIT-01
  Scenario: Pinned CPUs are still exclusive
    Where an NRI plugin or the DRA CPU driver pins, its record takes the place of the kubelet's checkpoint.
    Then each CPU that the kubelet has pinned is online
    And no pinned CPU is shared, reserved or offline
    And the kernel agrees with the kubelet's checkpoint
    And each pinned container has as many CPUs as it was allocated

  @AUDIT-02 @case.1
  Scenario: Pinned containers are not throttled
    Given their kubelets already exempt pinned pods from CPU quotas
    Then no pinned container has a CPU quota, nor has its pod

  @AUDIT-02 @case.2
  Scenario: Pinned containers have whole cores
    Given their kubelets already hand out only whole cores
    Then no pinned container splits a core

  @AUDIT-05
  Scenario: Memory and devices are on the NUMA nodes of the CPUs
    The topology policies "restricted" and "single-numa-node" promise it of devices, and with the static
    memory policy of memory too. Elsewhere the share of remote pages is a note.
    Then each pinned container's memory, huge pages and devices are beside its CPUs, wherever that is promised

  Rule: A program may give each thread its own CPU, but threads must not queue beside an idle one

    @AUDIT-07
    Scenario: Pinned containers can use all of their CPUs
      Then no pinned container is squeezed onto a part of its CPUs
