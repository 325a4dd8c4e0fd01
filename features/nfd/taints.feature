@nfd @taints @disruptive
Feature: Rules taint nodes
  A rule can keep pods off the nodes that it matches. NFD lists its own taints in an annotation,
  and so knows which to take off again.

  Rule: A node has the taints of the rules that match it now

    Background:
      Given an NFD master that may set taints
      And a worker has published the fake features

    @NFD-06 @core
    Scenario: Only the rules that match set their taints
      When a rule object says:
        | taint                                     | when                                                           |
        | fake-special-node=exists:PreferNoSchedule | flag flag_1 exists                                             |
        | fake-dedicated-node=true:NoExecute        | attribute attr_1 is true and attribute attr_2 is false         |
        | performance-optimized-node=true:NoExecute | instance attr_1 is one of true and instance attr_3 is above 10 |
        | fake-cpu=true:NoExecute                   | attribute attr_1 is true and attribute attr_2 is true          |
      Then the node has gained exactly:
        | taint                                     |
        | fake-special-node=exists:PreferNoSchedule |
        | fake-dedicated-node=true:NoExecute        |
        | performance-optimized-node=true:NoExecute |
      And NFD's annotation lists those taints

    @NFD-07 @core
    Scenario: The taints follow an edit of the rules
      Given a rule object says:
        | taint                                     |
        | fake-special-node=exists:PreferNoSchedule |
        | fake-dedicated-node=true:NoExecute        |
        | performance-optimized-node=true:NoExecute |
      And the node has gained exactly:
        | taint                                     |
        | fake-special-node=exists:PreferNoSchedule |
        | fake-dedicated-node=true:NoExecute        |
        | performance-optimized-node=true:NoExecute |
      When the rule object is edited to say:
        | taint                                     |
        | fake-special-node=exists:PreferNoSchedule |
        | foo=true:NoExecute                        |
      Then the node has gained exactly:
        | taint                                     |
        | fake-special-node=exists:PreferNoSchedule |
        | foo=true:NoExecute                        |
      And NFD's annotation lists those taints

    @NFD-20 @labels
    Scenario: Deleting a rule object takes off what it put on, and nothing else
      Given a rule object says:
        | label      | annotation | taint                       |
        | stays=true | stays=true | stays=true:PreferNoSchedule |
      And a second rule object says:
        | label     | annotation | taint                      |
        | goes=true | goes=true  | goes=true:PreferNoSchedule |
      And the node has gained exactly:
        | label      | annotation | taint                       |
        | stays=true | stays=true | stays=true:PreferNoSchedule |
        | goes=true  | goes=true  | goes=true:PreferNoSchedule  |
      When that object is deleted
      Then the node has gained exactly:
        | label      | annotation | taint                       |
        | stays=true | stays=true | stays=true:PreferNoSchedule |

    @NFD-21 @case.1
    Scenario: A taint keeps out the pods that do not tolerate it
      Given a rule object says:
        | taint                     |
        | dedicated=true:NoSchedule |
      And the node has gained exactly:
        | taint                     |
        | dedicated=true:NoSchedule |
      When a pod that tolerates "dedicated" is meant for the node
      Then that pod comes to run there
      When a pod is meant for the node
      Then that pod is kept out because of the taint

    @NFD-21 @case.2
    Scenario: A NoExecute taint evicts the pods that do not tolerate it
      Given a pod is meant for the node
      And that pod comes to run there
      And a pod that tolerates "dedicated" is meant for the node
      And that pod comes to run there
      When a rule object says:
        | taint                    |
        | dedicated=true:NoExecute |
      Then the first pod is evicted, and the second runs on

  Rule: A rule cannot set whichever taint it likes

    @NFD-22 @case.1
    Scenario: The prefixes of Kubernetes and of NFD itself are refused, as is no prefix
      Given an NFD master that may set taints
      And a worker has published the fake features
      When a rule object says:
        | taint                                                |
        | kubernetes.io/refused=true:PreferNoSchedule          |
        | node.kubernetes.io/refused=true:PreferNoSchedule     |
        | nfd.node.kubernetes.io/refused=true:PreferNoSchedule |
        | (no prefix) nodespec-refused=true:PreferNoSchedule   |
        | vendor.example.com/accepted=true:PreferNoSchedule    |
      Then the node has gained exactly:
        | taint                                             |
        | vendor.example.com/accepted=true:PreferNoSchedule |

    @NFD-22 @case.2
    Scenario: Without leave to set taints, a master sets only the rule's label
      Given an NFD master that may not set taints
      And a worker has published the fake features
      When a rule object says:
        | label         | taint                         |
        | accepted=true | refused=true:PreferNoSchedule |
      Then the node has gained exactly:
        | label         |
        | accepted=true |
      And the node has gained no taint
