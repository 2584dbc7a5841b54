resources: [../shop]
patches:
  - target: { kind: Deployment }
    patch: |
      - { op: add, path: /spec/template/spec/hostNetwork, value: true }
