@audit
Feature: Every process and every promise is accounted for
  A list of known faults finds only those. These scenarios hold all that the kernel has against all that
  the API says, and report whatever is left over.

  Background:
    Given the nodes on which pods already run

  @AUDIT-08
  Scenario: Every process has an owner
    Then every process is in a container that the API knows, in a pod's one sandbox or in a unit of the host

  Rule: What the API has allocated, the kernel enforces and still has

    @AUDIT-09 @case.1
    Scenario: Containers are where their pods' limits hold
      Then each container's cgroup is in its pod's, and that in its QoS class's

    @AUDIT-09 @case.2
    Scenario: Each level of cgroups holds what was allocated
      A file that Kubernetes does not set must hold the kernel's default.
      Then every cgroup from a container up to the root holds what was allocated, and no other limit
      And each container has what its pod's annotations ask of CRI-O

    @AUDIT-09 @case.3
    Scenario: Promised memory is still there
      Then the memory and huge pages that pods have yet to take are still free

    @AUDIT-09 @case.4
    Scenario: Promised devices are still there
      Then each container has the devices that it was allocated, and no other pod has them
