@volume-topology
Feature: The life of a volume
  With delayed binding the first pod decides where a volume is made. From then on the volume decides
  where pods run, until its claim is deleted.

  @VOL-20
  Scenario: A volume is made where its first pod is
    Given nodes in more topologies than one volume takes
    And a storage class with delayed binding
    When a pod with a claim of its own is steered to each topology
    Then each pod can write to its volume
    And each volume is in the topology that its pod was steered to

  @VOL-21
  Scenario: A later pod follows the volume
    Given nodes in more topologies than one volume takes
    And a storage class
    And a claim of that class
    And a pod uses the claim
    And the pod can write to its volume
    When the pod is replaced by one that prefers to be where the volume is not
    Then the new pod finds what the first one wrote
    And the pod ran where the volume is

  @VOL-22
  Scenario: A volume goes with its claim
    Given a storage class
    And a claim of that class
    And a pod uses the claim
    And the pod can write to its volume
    When the pod and the claim are deleted
    Then the provisioner deletes the volume
