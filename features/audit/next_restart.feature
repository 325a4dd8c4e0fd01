@audit
Feature: The node would survive a restart of its kubelet
  A kubelet checks its files, its checkpoints and its host only when it starts, and then admits every running
  pod afresh. So a change from months ago can break the next upgrade. These scenarios restart nothing.

  Background:
    Given the nodes with their own kubelet settings

  @AUDIT-06 @case.1 @health
  Scenario: The kubelet would start with the same settings
    Then the kubelet's files say what it runs with, and have no unknown key

  @AUDIT-06 @case.2 @health
  Scenario: The kubelet would accept its checkpoints
    Then each checkpoint fits the machine as it is now, and the settings on disk

  @AUDIT-06 @case.3
  Scenario: The running pods would run on
    Given pods already run on them
    Then a restarted kubelet would admit each running pod again
