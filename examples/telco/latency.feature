@measured
Feature: The latency of a pool for radio workloads
  A late slot is a lost one, so the worst case counts and the average does not.

  @TELCO-21
  Scenario: A pinned thread wakes on time
    When the workload in "cyclictest.yaml" runs to completion
    Then every number after "Max Latencies:" in its log is at most 20 microseconds

  @TELCO-22
  Scenario: A pinned thread that polls is never held up for long
    When the workload in "oslat.yaml" runs to completion
    Then every number after "Maximum:" in its log is at most 20 microseconds

  @TELCO-23
  Scenario: Beside a noisy neighbour, the physical layer is neither throttled nor preempted
    Given a neighbour keeps 2 shared CPUs busy
    And a neighbour keeps rewriting 64Mi of memory
    And a neighbour sends 1Mi a second to another pod of the node
    When the workload in "du.yaml" runs for 5 minutes
    Then over 1 minute, others take at most 1% of each of the CPUs of the container "phy"
    And over 1 minute, the container "phy" waits for at most 1% of the time
