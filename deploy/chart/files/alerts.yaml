groups:
  - name: nodespec
    rules:
      - alert: NodespecScenarioFailed
        expr: nodespec_node_failures > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.id }} has failed on {{ $labels.node }}"
      - alert: NodespecScenarioErred
        expr: nodespec_node_errors > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.id }} could not be judged on {{ $labels.node }}"
      - alert: NodespecNodeNotJudged
        expr: nodespec_node_judged == 0
        labels: {severity: warning}
        annotations:
          summary: "No scenario has passed or failed on {{ $labels.node }}"
      - alert: NodespecRunHadProblems
        expr: nodespec_run_problems > 0
        labels: {severity: warning}
        annotations:
          summary: The run had problems outside its scenarios, which its report lists
      - alert: NodespecNothingRan
        expr: nodespec_run_scenarios == 0
        labels: {severity: warning}
        annotations:
          summary: The run says nothing about the cluster, since no scenario ran
      - alert: NodespecRunOverdue
        expr: time() - nodespec_run_timestamp_seconds > 36 * 3600
        labels: {severity: warning}
        annotations:
          summary: No run has ended for 36 hours
      - alert: NodespecMetricsAbsent
        expr: absent(nodespec_run_timestamp_seconds)
        for: 36h
        labels: {severity: warning}
        annotations:
          summary: There have been no metrics of nodespec for 36 hours
