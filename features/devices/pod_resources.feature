@pod-resources @guaranteed
Feature: The pod-resources API
  Monitoring agents, network plugins and the topology updater ask the kubelet what each container
  holds. They cannot check its answer, so it must be true.

  Background:
    Given a kubelet with the static CPU policy and any options

  @RES-01 @case.1 @memory-manager
  Scenario: CPUs and memory, with a sidecar
    Given the static memory manager
    And the feature gate "KubeletPodResourcesGet" is on
    When a guaranteed pod runs with these containers:
      | kind      | cpu                                |
      | sidecar   | the fewest CPUs that can be pinned |
      | container | the fewest CPUs that can be pinned |
      | container | 100m of CPU                        |
    Then the pod-resources API's List agrees with the kernel on every container
    And the pod-resources API's Get agrees with the kernel on every container
    And the pod-resources API gives as allocatable what the node has and does not reserve

  @RES-01 @case.2 @devices
  Scenario: Devices
    When a guaranteed pod runs with these containers:
      | cpu         | devices |
      | 100m of CPU | 2       |
    Then the pod-resources API's List agrees with the kernel on every container
    And the pod-resources API gives as allocatable what the node has and does not reserve

  @RES-01 @case.3 @memory-manager @devices @restarts @disruptive
  Scenario: After a restart of the kubelet
    Given the static memory manager
    And a guaranteed pod runs with these containers:
      | kind      | cpu                  | huge pages | devices |
      | sidecar   | the CPUs of one core |            |         |
      | container | the CPUs of one core | 2 pages    | 1       |
    When the kubelet restarts
    Then the pod-resources API's List agrees with the kernel on every container

  @RES-01 @case.4
  Scenario: CPUs that only an init container had
    When a guaranteed pod runs with these containers:
      | kind           | cpu                   |
      | init container | the CPUs of two cores |
      | container      | the CPUs of one core  |
    Then each CPU is either listed with its holder, reserved or in the shared pool
