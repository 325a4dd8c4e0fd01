Feature: A pool for training jobs
  A trainer and the loader that feeds it share memory, so they belong on one NUMA node.

  @GPU-01
  Scenario: The trainer and its loader have CPUs of their own, side by side
    When the workload in "trainer.yaml" runs
    Then each container has what it asked for to itself
    And all the containers are on the same NUMA node
    And each container has its CPUs, memory, huge pages and devices on one NUMA node

  @GPU-02
  Scenario: Neither is throttled
    When the workload in "trainer.yaml" runs
    Then each container has no CPU quota

  @GPU-03
  Scenario: The kubelet aligns whole pods
    Then every given node has these kubelet settings:
      | setting               | value      |
      | cpuManagerPolicy      | static     |
      | topologyManagerPolicy | restricted |
      | topologyManagerScope  | pod        |
      | memoryManagerPolicy   | Static     |

  @GPU-04
  Scenario: Devices reach memory without translation
    Then every given node has the kernel argument "iommu=pt"

  @GPU-05
  Scenario: The scheduler can find the pool
    Then every given node has the label "pool=gpu"

  @GPU-06
  Scenario: The trainer has a GPU of its own, beside its CPUs
    When the workload in "trainer.yaml" runs
    Then the container "trainer" has the devices that it asked for to itself
    And the container "trainer" has its CPUs on the NUMA node where the kernel has its devices

  @GPU-07 @disruptive
  Scenario: A job keeps all that through a reload of systemd and a restart of the runtime
    Given the workload in "trainer.yaml" runs
    When systemd reloads its units
    And the container runtime restarts
    Then each pod still runs in the same containers
    And every container has the same CPUs, memory nodes and limits as before
    And the container "trainer" has the devices that it asked for to itself

  # A kubelet rejects the pods that held devices before a reboot, and their Job makes new ones.
  @GPU-08 @disruptive
  Scenario: After a reboot, a new job gets all that too
    When the node reboots
    And the workload in "trainer.yaml" runs
    Then each container has what it asked for to itself
    And the container "trainer" has its CPUs on the NUMA node where the kernel has its devices

  @GPU-09
  Scenario: A notebook can be resized in place, and keeps its GPU
    Given the workload in "notebook.yaml" runs
    When the container "notebook" is resized to 500m to 2000m of CPU
    Then the container "notebook" has a CPU quota of 2000m
    And each pod still runs in the same containers
    And the container "notebook" has the devices that it asked for to itself
