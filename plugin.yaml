# Makes this package a Helm plugin. Helm 3 and Helm 4 both read this form.
name: fieldwise
version: 0.1.0
usage: see how Helm writes its releases, and rehearse the next write
description: Shows which releases still apply client-side, and what the next install, upgrade, rollback or switch will do.
platformCommand:
  - command: node
    args: ['${HELM_PLUGIN_DIR}/dist/cli.js', helm]
# A checkout has to be built. The npm package is built already, and has no scripts/.
platformHooks:
  install: &build
    - command: node
      args:
        - --eval
        - |
          const script = require('node:path').join(process.env.HELM_PLUGIN_DIR, 'scripts', 'prepare.mjs');
          if (require('node:fs').existsSync(script)) import(require('node:url').pathToFileURL(script).href);
  update: *build
