resources: [../shop]
