"""What the steps call: the cluster, its nodes, the subjects, matchers, settings and reports."""
