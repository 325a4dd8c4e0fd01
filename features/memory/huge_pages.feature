@memory @huge-pages
Feature: Huge pages
  Huge pages are set aside in advance, and are never overcommitted. A container that has been
  given some must be able to take them all, and must not be able to take anybody else's.

  @MEM-01 @case.1 @smoke @health
  Scenario: A container gets what it asked for and no more
    When a burstable pod runs with these containers:
      | cpu                 | huge pages |
      | 100m to 200m of CPU | 2 pages    |
    Then the container can allocate the huge pages that it asked for
    But the container cannot allocate one huge page more

  @MEM-01 @case.2 @disruptive
  Scenario: A pod that asks for more than the node has is not placed
    When a burstable pod is left to the scheduler with these containers:
      | cpu                 | huge pages             |
      | 100m to 200m of CPU | more than the node has |
    Then the scheduler finds too little for it
    When a burstable pod is left to the scheduler with these containers:
      | cpu                 | huge pages        |
      | 100m to 200m of CPU | all of the node's |
    Then that pod runs

  @MEM-05 @memory-manager @guaranteed @disruptive
  Scenario: A guaranteed pod's huge pages are there, whatever a burstable one has taken
    Given a node with several NUMA nodes
    And the static memory manager
    And a burstable pod runs with these containers:
      | cpu                 | huge pages           |
      | 100m to 200m of CPU | all of a NUMA node's |
    And the container has allocated its huge pages on the first NUMA node
    When a guaranteed pod runs with these containers:
      | cpu         | huge pages |
      | 100m of CPU | 2 pages    |
    Then the container can allocate the huge pages that it asked for
