@nfd
Feature: A master's configuration restricts it
  Whoever may create a rule or a NodeFeature can change nodes through the master.
  Its configuration file limits what they can change, and whose features count.

  @NFD-31 @case.1
  Scenario: With labels off, a rule still makes its annotation
    Given an NFD master whose configuration turns labels off
    And a worker has published the fake features
    When a rule object says:
      | label        | annotation    |
      | refused=true | accepted=true |
    Then the node has gained exactly:
      | annotation    | label |
      | accepted=true |       |

  @NFD-31 @case.2
  Scenario: With extended resources off, a rule still makes its label
    Given an NFD master whose configuration turns extended resources off
    And a worker has published the fake features
    When a rule object says:
      | label         | resource  |
      | accepted=true | refused=1 |
    Then the node has gained exactly:
      | label         |
      | accepted=true |
    And the node has gained no resource

  @NFD-31 @case.3
  Scenario: Features from a namespace that is not trusted count for nothing
    Given an NFD master whose configuration names the namespace to trust
    When a third party in another namespace publishes these labels for the node:
      | label        |
      | refused=true |
    And a third party publishes these labels for the node:
      | label         |
      | accepted=true |
    Then the node has gained exactly:
      | label         |
      | accepted=true |
