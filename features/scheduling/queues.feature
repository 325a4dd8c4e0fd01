@scheduling @volcano
Feature: Queues
  Every gang belongs to a queue, which says whether it may start and how much it may take.
  An elastic gang runs with as many of its pods as it can get.

  @SCH-03 @core
  Scenario: A new queue opens
    When a queue "research" is made with weight 3, deserving room for 2 pods
    Then the queue "research" becomes Open
    And the queue "research" has weight 3 and deserves room for 2 pods

  @SCH-07 @core @disruptive
  Scenario: A closed queue starts nothing, and can be deleted once it is empty
    Given no node has room
    And a queue "retired"
    And a queue "active"
    And a gang "stranded" of 1 pod is submitted to the queue "retired"
    And "stranded" waits for lack of room
    When the queue "retired" is told to close
    Then the queue "retired" becomes Closing
    When room appears for 2 pods
    And a gang "newcomer" of 1 pod is submitted to the queue "active"
    Then "newcomer" runs whole
    But "stranded" waits, with no pod on a node
    When "stranded" is withdrawn
    Then the queue "retired" becomes Closed
    When the queue "retired" is deleted
    Then the queue "retired" is gone

  @SCH-20
  Scenario: A queue takes no more than its capability, though there is room
    Given a node has room for 3 pods
    And a queue "capped" with a capability of 2 pods
    When an elastic gang "training" of 3 pods is submitted
    Then "training" has 2 pods running and 1 waiting

  @SCH-08 @core
  Scenario: The command line shows queues and jobs
    Given a node has room for 1 pod
    And a queue "research"
    When a Volcano Job "training" of 1 pod is submitted
    Then "training" runs whole
    And Volcano reports "training" as Running
    And vcctl lists the queue "research" as Open
    And vcctl lists the job "training" as Running
