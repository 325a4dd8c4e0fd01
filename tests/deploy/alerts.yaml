rule_files: [../../deploy/chart/files/alerts.yaml]
evaluation_interval: 1h
tests:
  - name: a healthy run is silent until it is overdue
    interval: 1h
    input_series:
      - {series: nodespec_run_timestamp_seconds, values: 0x40}
      - {series: nodespec_run_scenarios, values: 9x40}
      - {series: nodespec_run_problems, values: 0x40}
      - {series: 'nodespec_node_judged{node="a"}', values: 9x40}
    promql_expr_test:
      - {expr: ALERTS, eval_time: 36h, exp_samples: []}
    alert_rule_test:
      - alertname: NodespecRunOverdue
        eval_time: 37h
        exp_alerts:
          - {exp_labels: {severity: warning}, exp_annotations: {summary: No run has ended for 36 hours}}

  - name: each kind of trouble has its alert, and a mended failure ends its own
    interval: 1h
    input_series:
      - {series: 'nodespec_node_failures{node="a", id="AUDIT-01"}', values: 1 stale}
      - {series: 'nodespec_node_errors{node="b", id="AUDIT-06"}', values: "3"}
      - {series: 'nodespec_node_judged{node="b"}', values: "0"}
      - {series: 'nodespec_node_unjudged{node="b"}', values: "1"}
      - {series: 'nodespec_node_unjudged{node="c"}', values: "1"}
      - {series: 'nodespec_run_verdict{verdict="fail"}', values: "1"}
      - {series: nodespec_run_problems, values: "1"}
      - {series: nodespec_run_scenarios, values: "0"}
    alert_rule_test:
      - alertname: NodespecScenarioFailed
        eval_time: 0h
        exp_alerts:
          - exp_labels: {severity: warning, node: a, id: AUDIT-01}
            exp_annotations: {summary: AUDIT-01 has failed on a}
      - {alertname: NodespecScenarioFailed, eval_time: 1h, exp_alerts: []}
      - alertname: NodespecScenarioErred
        eval_time: 0h
        exp_alerts:
          - exp_labels: {severity: warning, node: b, id: AUDIT-06}
            exp_annotations: {summary: AUDIT-06 could not be judged on b}
      - alertname: NodespecNodeNotJudged
        eval_time: 0h
        exp_alerts:
          - exp_labels: {severity: warning, node: b}
            exp_annotations: {summary: "b was not judged, or only in part"}
          - exp_labels: {severity: warning, node: c}
            exp_annotations: {summary: "c was not judged, or only in part"}
      - {alertname: NodespecRunFailed, eval_time: 0h, exp_alerts: []}
      - alertname: NodespecRunHadProblems
        eval_time: 0h
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The run had problems outside its scenarios, which its report lists"}
      - alertname: NodespecNothingRan
        eval_time: 0h
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: "The run says nothing about the cluster, since no scenario ran"}

  - name: a run that fails for any other reason has an alert too
    interval: 1h
    input_series:
      - {series: 'nodespec_run_verdict{verdict="fail"}', values: 1 0}
      - {series: nodespec_run_problems, values: 0 0}
    alert_rule_test:
      - alertname: NodespecRunFailed
        eval_time: 0h
        exp_alerts:
          - exp_labels: {severity: warning, verdict: fail}
            exp_annotations: {summary: "The run has failed, and its report says why"}
      - {alertname: NodespecRunFailed, eval_time: 1h, exp_alerts: []}

  - name: a new release has until its first night to send metrics
    interval: 1h
    alert_rule_test:
      - {alertname: NodespecMetricsAbsent, eval_time: 35h, exp_alerts: []}
      - alertname: NodespecMetricsAbsent
        eval_time: 36h
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: There have been no metrics of nodespec for 36 hours}

  - name: a restart of the Pushgateway is no all-clear, whatever another release sends, until the next push
    interval: 1h
    input_series:
      - {series: 'nodespec_node_failures{job="telco", pod="old", node="a", id="AUDIT-01"}', values: 1 1 stale}
      - {series: 'nodespec_run_timestamp_seconds{job="telco", pod="old"}', values: 0 0 stale}
      - {series: 'nodespec_run_timestamp_seconds{job="telco", pod="new"}', values: _x48 172800}
      - {series: 'nodespec_run_timestamp_seconds{job="other"}', values: 0+3600x48}
    alert_rule_test:
      - {alertname: NodespecMetricsLost, eval_time: 1h, exp_alerts: []}
      - {alertname: NodespecScenarioFailed, eval_time: 2h, exp_alerts: []}
      - alertname: NodespecMetricsLost
        eval_time: 2h
        exp_alerts: &lost
          - exp_labels: {severity: warning, job: telco}
            exp_annotations:
              summary: "The last run's metrics are gone, as after a restart of the Pushgateway. What it found may still hold"
      - {alertname: NodespecMetricsLost, eval_time: 47h, exp_alerts: *lost}
      - {alertname: NodespecMetricsLost, eval_time: 48h, exp_alerts: []}
