# .gitlab-ci.yml: audits a pool in each scheduled pipeline.
# It takes the variable NODESPEC_IMAGE, and the file variable KUBECONFIG of a user with the audit's role.
audit:
  image: {name: $NODESPEC_IMAGE, entrypoint: [""]}
  rules: [{if: $CI_PIPELINE_SOURCE == "schedule"}]
  resource_group: nodes
  script:
    - python3 -m nodespec run --each-node --tags=@audit -D nodes=pool=telco -D namespace=nodespec-audit
  artifacts:
    when: always
    paths: [reports/]
    reports: {junit: reports/junit.xml}
