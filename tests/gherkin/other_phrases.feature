Feature: Phrases that the specification itself does not use

  Scenario: A setting and a gate by their names
    Given the kubelet setting "cpuCFSQuota" is "false"
    And the feature gate "CustomCPUCFSQuotaPeriod" is on
    When a guaranteed pod runs with 500m of CPU
    Then the container has no CPU quota

  Scenario: Replicas
    When 2 replicas of the workload in "../../examples/telco/du.yaml" run
    Then each pinned container has whole cores
    And their CPUs, memory, huge pages and devices are each on one NUMA node
    And no other container may run on their CPUs
    And nobody else has a sibling of their CPUs

  Scenario: Pods that already run
    Given the pods that already run with "app=du" in "ran"
    Then nothing else may run on their CPUs

  Scenario: The accounts of a workload
    When the workload in "../../examples/telco/du.yaml" runs
    Then the kernel gives the container "phy" what was allocated
    And no stray process is beside the container "phy"
    And over 30 seconds, others take at most 0.5% of each of its CPUs
    And over 1 minute, the container "phy" waits for at most 1% of the time

  Scenario: A node's own configuration
    Then every given node has the kubelet setting "cpuManagerPolicy" at "static"
    And every given node has these kernel arguments and no others:
      | argument |
      | quiet    |
    And every given node has these labels:
      | label            | value |
      | kubernetes.io/os | linux |
    And every given node has these versions:
      | component | version |
      | kubelet   | v1.34.3 |
    And every given node has these processors:
      | property | value |
      | sockets  | 2     |

  Scenario: A node's tuning
    Then every given node has these files:
      | path                                         | line      | value       |
      | /sys/devices/system/machinecheck/*/ignore_ce |           | 1           |
      | /proc/meminfo                                | SwapTotal | 0           |
    And every given node has these processes:
      | process | policy | priority    |
      | stalld  | fifo   | at least 10 |
    And every given node has these PCI devices:
      | device    | count | driver | link | ACS |
      | 8086:1593 | 4     | ice    | full | on  |
    And every given node has each device "10de:*" under a PCIe switch with a device "class 02"
    And every given node has no idle state slower than 20 microseconds
    And every given node has no idle state slower than 2 microseconds on its unreserved CPUs
    And every given node has these CPU settings:
      | setting     | value | CPUs       |
      | work queues | off   | unreserved |

  Scenario: A workload's results
    Given a neighbour keeps 1 shared CPU busy
    And a neighbour keeps every shared CPU busy
    When the workload in "soak.yaml" runs to completion within 12 hours
    Then it has exited with code 0
    And it has not restarted
    And the container "proxy" has restarted at most 1 time
    And each container has restarted at most 3 times
    And its log contains "all cells up"
    And the log of the container "phy" does not contain "late slot"
    And a line of its log matches "^PASS\b"
    When the workload in "odd.yaml" is submitted
    Then it is rejected with "SMTAlignmentError"

  Scenario: A container's own CPUs
    Then the CPUs of the container "phy" have no idle state slower than 2 microseconds
