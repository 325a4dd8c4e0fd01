@nfd @labels
Feature: Labels stay true over time
  Pods are placed by labels, so a label that is missing for a moment can have a DaemonSet's pod
  removed, and one that outlives its hardware sends pods to the wrong node.

  Rule: Restarts leave no gap

    Background:
      Given an NFD master
      And a DaemonSet keeps a worker running with only the fake source
      And the node has gained exactly:
        | label                  |
        | fake-fakefeature1=true |
        | fake-fakefeature2=true |
        | fake-fakefeature3=true |

    @NFD-28 @case.1
    Scenario: The worker's pod is replaced
      When the worker's pod is replaced
      Then the node never lacked those labels meanwhile

    @NFD-28 @case.2
    Scenario: The master restarts
      When the master restarts
      Then the node never lacked those labels meanwhile

  Rule: What is no longer true goes

    @NFD-29 @case.2
    Scenario: A worker that is removed takes its labels along
      Given an NFD master
      And a worker runs once with only the fake source
      And the node has gained exactly:
        | label                  |
        | fake-fakefeature1=true |
        | fake-fakefeature2=true |
        | fake-fakefeature3=true |
      When the worker is removed
      Then the node is as it was before

    @NFD-32
    Scenario: The garbage collector removes what a node leaves behind
      Given a NodeFeature and a NodeResourceTopology for a node that is gone, and a NodeFeature for one that is not
      When the garbage collector runs
      Then only the objects of the node that is gone are removed

    @NFD-30
    Scenario: A node feature group lists the nodes that match it
      Given two nodes
      And an NFD master that keeps node feature groups
      And a worker has published the fake features
      When a group asks for features that between them both nodes have
      Then the group lists exactly both nodes
      When a group asks for a feature that only the first node has
      Then the group lists exactly the first node

    @NFD-29 @case.1
    Scenario: A label that somebody alters is put back
      Given an NFD master that often looks at all nodes
      And a worker has published the fake features
      And a rule object says:
        | label        |
        | guarded=true |
      And the node has gained exactly:
        | label        |
        | guarded=true |
      When somebody alters one of those labels
      Then the node has exactly those labels again

  Rule: A Node object that is made anew gets back what the old one had

    # A master does not watch nodes. It finds the new one when it next looks at them all.
    @NFD-33 @disruptive
    Scenario: The Node is deleted and registers again
      Given an NFD master that often looks at all nodes
      And a worker has published the fake features
      And a rule object says:
        | label     | taint                      | resource |
        | back=true | back=true:PreferNoSchedule | back=2   |
      And the node has gained exactly:
        | label     | taint                      | resource |
        | back=true | back=true:PreferNoSchedule | back=2   |
      When the Node object is deleted and the kubelet registers it again
      Then the node has gained exactly:
        | label     | taint                      | resource |
        | back=true | back=true:PreferNoSchedule | back=2   |

  Rule: Where two NodeFeatures disagree, the later one wins, and an audit names it

    Background:
      Given an NFD master that often looks at all nodes
      And a worker has published the fake features

    @NFD-34 @case.1
    Scenario: Within a namespace, the later name wins
      Given a NodeFeature "b" asks for the label "disputed=b"
      When a NodeFeature "a" asks for the label "disputed=a"
      Then the node has gained exactly:
        | label      |
        | disputed=b |
      And an audit finds that "b" overrides "a"

    @NFD-34 @case.2
    Scenario: One that is left in another namespace wins over the master's own
      Given a NodeFeature "a" in another namespace asks for the label "disputed=stale"
      When a NodeFeature "b" asks for the label "disputed=live"
      Then the node has gained exactly:
        | label          |
        | disputed=stale |
      And an audit finds that "a" overrides "b"
