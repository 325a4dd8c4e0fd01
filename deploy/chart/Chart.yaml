apiVersion: v2
name: nodespec
description: Audits how Kubernetes treats your nodes' hardware, every night
type: application
version: 0.1.0
kubeVersion: ">=1.30.0-0"
