# .github/workflows/nodes.yaml: audits a pool every night.
# It takes the variable NODESPEC_IMAGE, and the secret KUBECONFIG_TEXT of a user with the audit's role.
name: nodes
on:
  schedule: [{cron: "17 2 * * *"}]
  workflow_dispatch:
permissions: {}
concurrency: nodes
jobs:
  audit:
    runs-on: ubuntu-latest
    container:
      image: ${{ vars.NODESPEC_IMAGE }}
      options: --user 0  # The runner's folders belong to another user than the image's.
    steps:
      - name: Audit
        env:
          KUBECONFIG: /tmp/kubeconfig
          KUBECONFIG_TEXT: ${{ secrets.KUBECONFIG_TEXT }}
        run: |
          printenv KUBECONFIG_TEXT > "$KUBECONFIG"
          python3 -m nodespec run --each-node --tags=@audit -D nodes=pool=telco -D namespace=nodespec-audit
      - uses: actions/upload-artifact@v4
        if: always()
        with: {name: reports, path: reports/}
