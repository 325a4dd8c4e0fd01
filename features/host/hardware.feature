@host @restarts @disruptive
Feature: Changes to the hardware
  Owners add huge pages and take faulty CPUs offline. A kubelet learns of either only when it
  starts, and it has to start.

  @HOST-05 @huge-pages
  Scenario Outline: More huge pages, with the memory policy <policy>
    Given the kubelet setting "memoryManagerPolicy" is "<policy>"
    When the node gets more huge pages and the kubelet restarts
    Then the node's capacity shows the change

    Examples:
      | case | policy |
      | 1    | None   |
      | 2    | Static |

  @HOST-05
  Scenario Outline: A CPU fewer, with the CPU policy <policy>
    Given the kubelet setting "cpuManagerPolicy" is "<policy>"
    When a CPU goes offline and the kubelet restarts
    Then the node's capacity shows the change

    Examples:
      | case | policy |
      | 3    | none   |
      | 4    | static |
