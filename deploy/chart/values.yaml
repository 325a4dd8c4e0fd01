# The image that you have built from the Containerfile. It has no default.
image: ""
# A secret in the release's namespace, for this image and for those that a run starts.
pullSecret: ""

schedule: "17 2 * * *"
timeZone: Etc/UTC
suspend: false

# A label selector. The selection runs on each of these nodes.
nodes: kubernetes.io/os=linux
# The nodes that one pod works on at a time.
jobs: 4
# With 0 the CronJob's pod does the work. Otherwise it starts an Indexed Job of this many pods, 10 at a time.
shards: 0

# The suite's features to run, and a tag expression that narrows them and yours.
paths: [features/audit]
tags: ""
# Your own files, each as `name: text`. They share a folder, and `steps` are in steps/ there. `manifests` are kept in a Secret.
features: {}
manifests: {}
steps: {}
# As in a file of waivers, and in a settings file.
waivers: []
settings: {}

# `audit` is the least that the audit needs. `full` is what any scenario needs.
role: audit
# Lets a run reconfigure the nodes labelled nodespec.test/disposable=true. It needs the full role.
disrupt: false
# The type of a Node condition, such as example.com/Accepted, in which each run publishes each node's verdict. See docs/gate.md.
gate: ""

reports:
  # Without a volume, a report lasts as long as its pod.
  persist: true
  keep: 30
  size: 10Gi
  storageClass: ""
  # Instead of the chart's claim. Either outlasts the release.
  existingClaim: ""

metrics:
  # Such as http://pushgateway.monitoring:9091
  pushgateway: ""
  # Needs the Prometheus Operator. `labels` are those that its ruleSelector wants.
  prometheusRule: false
  labels: {}

# Of the CronJob's pod. It takes about 100 MB, and as much again for each of `jobs`.
resources:
  requests: {cpu: 100m, memory: 500Mi}
# Of every pod that runs `image`, the shards too. Add kubernetes.io/arch if the image is for one architecture.
nodeSelector: {kubernetes.io/os: linux}
tolerations: []
