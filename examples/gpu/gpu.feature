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
