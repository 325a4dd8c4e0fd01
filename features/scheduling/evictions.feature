@scheduling @volcano @disruptive
Feature: Preemption and reclaim
  When there is no room, Volcano can make some: within a queue by priority, and between queues by their deserved shares.
  The gangs that hold the room here are elastic, so each could lose a pod and go on.

  Rule: A gang preempts only pods of lower priority in its own queue

    Background:
      Given Volcano has the action "preempt"
      And a queue "research"
      And a priority class "low" of -50
      And a priority class "high" of 100 that lets Volcano evict others

    @SCH-21 @case.1
    Scenario: A pod of lower priority makes way
      Given only 1 node has room for 2 pods
      And an elastic gang "routine" of 2 pods is submitted with the priority "low"
      And "routine" runs whole
      When a gang "urgent" of 1 pod is submitted with the priority "high"
      Then "urgent" runs whole
      And "routine" has 1 pod running and 1 evicted
      And no placeholder has been evicted

    @SCH-21 @case.2
    Scenario: Equals, and the pods of other queues, stay
      Given Volcano chooses its victims by priority
      And only 1 node has room for 4 pods
      And a queue "other"
      And an elastic gang "equal" of 2 pods is submitted with the priority "high"
      And an elastic gang "foreign" of 2 pods is submitted to the queue "other" with the priority "low"
      And "equal" runs whole
      And "foreign" runs whole
      When a gang "urgent" of 1 pod is submitted with the priority "high"
      Then "urgent" waits, with no pod on a node
      And "equal" still runs whole
      And "foreign" still runs whole
      And no placeholder has been evicted

  Rule: A queue takes back its deserved share, and no more

    @SCH-22
    Scenario: One queue has borrowed the share of another
      Given Volcano has the action "reclaim"
      And Volcano has the plugin "capacity"
      And only 1 node has room for 3 pods
      And a queue "borrower" that deserves room for 2 pods
      And a queue "lender" that deserves room for 1 pod
      And a priority class "usual" of -50 that lets Volcano evict others
      And an elastic gang "greedy" of 3 pods is submitted to the queue "borrower" with the priority "usual"
      And "greedy" runs whole
      When a gang "entitled" of 1 pod is submitted to the queue "lender" with the priority "usual"
      Then "entitled" runs whole
      And "greedy" has 2 pods running and 1 evicted
      When a gang "surplus" of 1 pod is submitted to the queue "lender" with the priority "usual"
      Then "surplus" waits, with no pod on a node
      And "greedy" has 2 pods running and 1 evicted

  # Both nodes are full, so a pod can run only where one was evicted. Any further eviction would be in vain.
  Rule: Among several nodes, only the one that is then used loses a pod

    @SCH-24 @case.1
    Scenario: Preemption
      Given Volcano has the action "preempt"
      And only 2 nodes have room for 2 pods
      And a queue "research"
      And a priority class "low" of -50
      And a priority class "high" of 100 that lets Volcano evict others
      And an elastic gang "routine" of 4 pods is submitted with the priority "low"
      And "routine" runs whole
      When a gang "urgent" of 1 pod is submitted with the priority "high"
      Then "urgent" runs whole
      And "routine" has 3 pods running and 1 evicted
      And no placeholder has been evicted

    @SCH-24 @case.2
    Scenario: Reclaim
      Given Volcano has the action "reclaim"
      And Volcano has the plugin "capacity"
      And only 2 nodes have room for 2 pods
      And a queue "borrower" that deserves room for 1 pod
      And a queue "lender" that deserves room for 3 pods
      And a priority class "usual" of -50 that lets Volcano evict others
      And an elastic gang "greedy" of 4 pods is submitted to the queue "borrower" with the priority "usual"
      And "greedy" runs whole
      When a gang "entitled" of 1 pod is submitted to the queue "lender" with the priority "usual"
      Then "entitled" runs whole
      And "greedy" has 3 pods running and 1 evicted
      And no placeholder has been evicted
