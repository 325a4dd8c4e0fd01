@tuning
Feature: The tuning of a pool for radio workloads
  The values are one vendor's, for one kind of server. Put in your own, or take them from `nodespec profile`.

  @TELCO-11
  Scenario: Whichever CPUs a pod gets, they run at full speed
    Then every given node has these CPU settings:
      | setting  | value       |
      | governor | performance |

  @TELCO-18
  Scenario: They sleep no deeper than C1
    Then every given node has no idle state slower than 2 microseconds

  @TELCO-12
  Scenario: The kernel neither merges its pages nor swaps them
    Then every given node has these host settings:
      | setting                | value                   |
      | transparent huge pages | one of never, (not set) |
      | swap                   | off                     |

  @TELCO-13
  Scenario: The kernel's periodic work is off or rare
    Then every given node has these sysctls:
      | name                       | value               |
      | kernel.sched_rt_runtime_us | -1                  |
      | kernel.nmi_watchdog        | one of 0, (not set) |
      | kernel.numa_balancing      | one of 0, (not set) |
      | vm.stat_interval           | at least 10         |

  @TELCO-14
  Scenario: Nothing steers interrupts or packets to the physical layer
    When the workload in "du.yaml" runs
    Then the CPUs of the container "phy" have these settings:
      | setting    | value |
      | irqbalance | off   |
      | RPS        | off   |
    And no movable interrupt goes to its CPUs

  @TELCO-15
  Scenario: The kernel is a real-time one, and keeps time by the TSC
    Then every given node has these host settings:
      | setting          | value |
      | real-time kernel | yes   |
      | clock source     | tsc   |
    And every given node has these versions:
      | component | version      |
      | kernel    | at least 6.6 |

  @TELCO-16
  Scenario: The fronthaul card is ready for pods
    Then every given node has these network interfaces:
      | interface | driver | firmware      | VFs |
      | ens1f0    | ice    | at least 4.40 | 8   |

  @TELCO-17
  Scenario: The clock follows PTP, and tuned keeps the profile
    Then every given node has these services:
      | service | state   |
      | ptp4l*  | running |
      | tuned   | running |
    And every given node has these host settings:
      | setting       | value    |
      | tuned profile | realtime |
