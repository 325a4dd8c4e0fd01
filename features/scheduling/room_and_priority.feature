@scheduling @disruptive
Feature: Room and priority
  The default scheduler puts a pod only where the CPU and memory that it requests are free.
  Here every pod requests the same, and placeholder pods take all the room that a scenario does not leave.

  Rule: Pods run as far as there is room

    @SCH-01 @core
    Scenario Outline: Only <nodes> room for <room>
      Given only <nodes> room for <room>
      When a batch "fitting" of 2 pods is submitted
      Then "fitting" runs whole
      When a pod "extra" is submitted
      Then "extra" waits for lack of room

      @smoke
      Examples: On one node
        | case | nodes      | room   |
        | 1    | 1 node has | 2 pods |

      Examples: Across nodes
        | case | nodes        | room       |
        | 2    | 2 nodes have | 1 pod each |

  Rule: Priority decides who is next, and evicts nobody unless its class says so

    @SCH-02 @core
    Scenario: A later pod of higher priority goes first
      Given no node has room
      And a priority class "low" of -50
      And a priority class "high" of 100
      And a pod "routine" is submitted with the priority "low"
      And "routine" waits for lack of room
      And a pod "urgent" is submitted with the priority "high"
      And "urgent" waits for lack of room
      And the scheduler is ready to try them again
      When room appears for 1 pod
      Then "urgent" runs
      And "routine" waits for lack of room
      And no placeholder has been evicted
