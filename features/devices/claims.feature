@devices @dra
Feature: Devices by a claim
  With Dynamic Resource Allocation the scheduler allocates devices to a claim, and the kubelet has
  their driver prepare them. These scenarios use the device class that the setting "device" names.

  @DEV-04 @case.1
  Scenario: A claim is allocated, prepared and released
    When a pod runs with a claim for one device
    Then the claim is allocated, and prepared for the container
    When the burstable pod is deleted
    Then the claim is released

  @DEV-04 @case.2
  Scenario: A constraint keeps two devices together
    When a pod runs with a claim for two devices of one NUMA node
    Then the claim is allocated, and prepared for the container
    And the kernel has the claim's devices on one NUMA node
