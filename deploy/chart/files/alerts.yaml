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
        expr: nodespec_node_judged == 0 or nodespec_node_unjudged > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.node }} was not judged, or only in part"
      - alert: NodespecRunHadProblems
        expr: nodespec_run_problems > 0
        labels: {severity: warning}
        annotations:
          summary: The run had problems outside its scenarios, which its report lists
      # Whatever else fails a run, such as a scenario of your own that was not run.
      - alert: NodespecRunFailed
        expr: >-
          nodespec_run_verdict{verdict="fail"} == 1 unless on (job)
          (nodespec_node_failures or nodespec_node_errors or nodespec_node_unjudged or nodespec_run_problems > 0)
        labels: {severity: warning}
        annotations:
          summary: The run has failed, and its report says why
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
      # Without its metrics the alerts above resolve. This one fires in the same moment.
      - alert: NodespecMetricsLost
        expr: max by (job) (last_over_time(nodespec_run_timestamp_seconds[8d])) unless on (job) nodespec_run_timestamp_seconds
        labels: {severity: warning}
        annotations:
          summary: "The last run's metrics are gone, as after a restart of the Pushgateway. What it found may still hold"
      - alert: NodespecMetricsAbsent
        expr: absent(nodespec_run_timestamp_seconds)
        for: 36h
        labels: {severity: warning}
        annotations:
          summary: There have been no metrics of nodespec for 36 hours
