@audit
Feature: What is already published about a node
  Schedulers trust a node's labels and its NodeResourceTopology. An audit compares them with
  the node itself, and starts no program of NFD.

  @AUDIT-03 @case.1
  Scenario: The labels agree with the hardware
    Given the nodes that an installed NFD labels
    Then the labels agree with what the node itself shows of its:
      | topic            |
      | multithreading   |
      | NUMA             |
      | CPU vendor       |
      | kernel version   |
      | operating system |

  @AUDIT-03 @case.2
  Scenario: The zones agree with the hardware and the pods
    Given the nodes that an installed topology updater describes
    Then each node's NodeResourceTopology agrees with its hardware and its running pods

  @AUDIT-03 @case.3
  Scenario: No NodeFeature that was left behind overrides a live one
    Given the nodes that an installed NFD labels
    Then no two NodeFeatures of a node disagree about a label
