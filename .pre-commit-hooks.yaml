- id: fieldwise-validate
  name: fieldwise validate
  description: Give the Kubernetes API server's verdict on each changed manifest, overlay or chart, with no cluster.
  language: node
  entry: fieldwise validate --changed-files
  args: [--ignore-missing-schemas]
  files: \.(ya?ml|json|tpl)$
  # One run gets all the files, so that the CRDs, namespaces and policies among them count.
  require_serial: true
  # pre-commit otherwise hides the output of a hook that passes, and with it what was not validated.
  verbose: true
