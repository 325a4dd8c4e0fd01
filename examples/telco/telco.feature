Feature: A pool for radio workloads
  The physical layer of a distributed unit must never wait for a CPU or for another socket's memory.

  @TELCO-01
  Scenario: The physical layer has whole cores, and all of its memory beside them
    When the workload in "du.yaml" runs
    Then the container "phy" has what it asked for to itself
    And the container "phy" has whole cores
    And its CPUs, memory, huge pages and devices are on one NUMA node

  @TELCO-02
  Scenario: No interrupt disturbs it
    When the workload in "du.yaml" runs
    Then no movable interrupt goes to the CPUs of the container "phy"

  @TELCO-03
  Scenario: No host daemon disturbs it
    When the workload in "du.yaml" runs
    Then no host daemon may run on the CPUs of the container "phy"

  @TELCO-04
  Scenario: The kubelet hands out whole cores of one NUMA node
    Then every given node has these kubelet settings:
      | setting                                 | value            |
      | cpuManagerPolicy                        | static           |
      | cpuManagerPolicyOptions.full-pcpus-only | true             |
      | reservedSystemCPUs                      | 0-1              |
      | topologyManagerPolicy                   | single-numa-node |
      | memoryManagerPolicy                     | Static           |

  @TELCO-05
  Scenario: The kernel keeps its own work on the reserved CPUs
    Then every given node has these kernel arguments:
      | argument        |
      | nohz_full       |
      | rcu_nocbs       |
      | irqaffinity=0-1 |

  @TELCO-06
  Scenario: Each NUMA node has huge pages
    Then every given node has these huge pages:
      | size | pages       | NUMA node |
      | 2Mi  | at least 16 | each      |

  @TELCO-07
  Scenario: The scheduler can find the pool
    Then every given node has the label "pool=telco"
