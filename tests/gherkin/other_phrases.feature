Feature: Phrases that the specification itself does not use

  Scenario: Options beside the named ones
    Given a kubelet with the static CPU policy
    And any other policy option may be on
    When a guaranteed pod runs one container with 1 CPU and one with 500m of CPU
    Then the first container has 1 CPU to itself

  Scenario: An init container
    Given a kubelet with the static CPU policy and any options
    When a guaranteed pod runs with 2 CPUs after an init container with 2 CPUs
    Then the container has the CPUs that the init container had

  Scenario: A sidecar
    Given a kubelet with the static CPU policy and any options
    When a guaranteed pod runs an init container, a sidecar and a container, each with 2 CPUs
    Then the sidecar has the CPUs that the init container had

  Scenario: The checkpoint
    Given the nodes on which pinned pods already run
    Then the kernel agrees with the kubelet's record of pinned CPUs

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
