resources: [../shop, uploads.yaml]
