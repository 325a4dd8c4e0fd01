Feature: Room for the radio workload
  Nothing is started. Each node's kubelet is read, and a model says what it would do with the next pods.
  On the lab: nodespec run --lab --kubelet-config examples/telco/kubelet.yaml examples/capacity

  Scenario: Each node can take over a cell from a failed neighbour
    Then every given node would admit at least 2 copies of the workload in "../telco/du.yaml"

  Scenario: A rollout cannot end in a heap of rejected pods
    Then no given node would reject a copy of the workload in "../telco/du.yaml" that the scheduler sends it
