@volume-topology
Feature: Allowed topologies
  A disk often exists in one zone, rack or node, and only the nodes there can use it. Such a place is a topology:
  one value for each of the driver's topology keys. A storage class can say in which topologies its volumes may be made.
  With immediate binding a volume is made as soon as it is claimed. With delayed binding it waits for the first pod.

  Background:
    Given nodes in more topologies than one volume takes

  Rule: A volume is made where its class allows, and its pod runs there

    @VOL-01 @core
    Scenario Outline: A pod that would rather be elsewhere, with <binding> binding
      Given a storage class with <binding> binding that allows every topology but one
      And a claim of that class
      When a pod that prefers the excluded topology uses the claim
      Then the pod can write to its volume
      And the pod ran in an allowed topology
      And the volume can be used only from allowed topologies

      Examples: Before there is a pod
        | case | binding   |
        | 1    | immediate |

      @smoke
      Examples: For the first pod
        | case | binding |
        | 2    | delayed |

  Rule: A pod does not run where its volume may not be

    @VOL-02 @core @case.1
    Scenario: The volume has been made somewhere else
      Given a storage class with immediate binding that allows every topology but one
      And a claim of that class
      And the claim is bound
      When a pod that insists on the excluded topology uses the claim
      Then the pod is unschedulable because of its volume
      When a pod uses the claim
      Then the pod can write to its volume

    @VOL-02 @core @case.2
    Scenario: No volume is made for a pod that could not use it
      Given a storage class with delayed binding that allows every topology but one
      And a claim of that class
      When a pod that insists on the excluded topology uses the claim
      Then the pod is unschedulable because of its volume
      And the claim is still pending, and no volume has been made
      When a pod uses the claim
      Then the pod can write to its volume
