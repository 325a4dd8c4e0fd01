# For the lab: the profile of a node that fits.
apiVersion: performance.openshift.io/v2
kind: PerformanceProfile
metadata:
  name: telco
spec:
  nodeSelector: {pool: telco}
  cpu: {reserved: 0-1, isolated: 2-11}
  hugepages:
    pages:
      - {size: 2M, count: 16, node: 0}
      - {size: 2M, count: 16, node: 1}
  numa: {topologyPolicy: single-numa-node}
  realTimeKernel: {enabled: false}
  workloadHints: {realTime: false}
