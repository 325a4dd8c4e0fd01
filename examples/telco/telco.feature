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
    And every given node has no kernel argument "nohz=off"

  @TELCO-06
  Scenario: Each NUMA node has huge pages
    Then every given node has these huge pages:
      | size | pages       | NUMA node |
      | 2Mi  | at least 16 | each      |

  @TELCO-07
  Scenario: The scheduler can find the pool
    Then every given node has the label "pool=telco"

  @TELCO-08 @disruptive
  Scenario: Its pinning survives a reload of systemd and a restart of the runtime
    Given the workload in "du.yaml" runs
    When systemd reloads its units
    And the container runtime restarts
    Then each pod still runs in the same containers
    And every container has the same CPUs, memory nodes and limits as before

  @TELCO-09 @disruptive
  Scenario: Its pinning survives a reboot
    Given the workload in "du.yaml" runs
    When the node reboots
    Then each pod runs again
    And the container "phy" has what it asked for to itself
    And its CPUs, memory, huge pages and devices are on one NUMA node

  # Under the static CPU policy, a kubelet resizes no container of a Guaranteed pod.
  @TELCO-10
  Scenario: The collector beside it can be resized in place
    Given the workload in "collector.yaml" runs
    When the container "collector" is resized to 200m to 400m of CPU and 200Mi of memory
    Then the container "collector" has a CPU quota of 400m
    And the container "collector" has a memory limit of 200Mi
    And each pod still runs in the same containers

  @TELCO-19
  Scenario: A pod's VF is on the NUMA node of its CPUs
    When the workload in "fronthaul.yaml" runs
    Then its CPUs, memory, huge pages and devices are on one NUMA node

  @TELCO-20 @disruptive
  Scenario: A node holds four distributed units, and refuses a fifth
    Given 4 replicas of the workload in "du.yaml" run
    Then the container "phy" has whole cores
    And their CPUs, memory, huge pages and devices are each on one NUMA node
    When the workload in "du.yaml" is submitted
    Then it is rejected
