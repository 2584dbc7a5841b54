apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: { name: widgets.example.com }
spec:
  group: example.com
  scope: Namespaced
  names: { kind: Widget, plural: widgets }
  conversion: { strategy: None }
  versions:
    - name: v1
      served: true
      storage: true
      subresources: { status: {}, scale: { specReplicasPath: .spec.size, statusReplicasPath: .status.size } }
      schema:
        openAPIV3Schema:
          type: object
          properties:
            spec:
              type: object
              required: [mode]
              x-kubernetes-validations: [{ rule: 'true' }]
              properties:
                size: { type: integer, default: 1, minimum: 0, maximum: 9, multipleOf: 1 }
                mode: { type: string, enum: [fast, slow], pattern: '^[a-z]+$', maxLength: 9 }
                port: { x-kubernetes-int-or-string: true, anyOf: [{ type: integer }, { type: string }] }
                tags: { type: array, x-kubernetes-list-type: set, items: { type: string } }
                limits: { type: object, additionalProperties: { type: number, nullable: true } }
                pod: { type: object, x-kubernetes-embedded-resource: true, x-kubernetes-preserve-unknown-fields: true }
                parts:
                  type: array
                  x-kubernetes-list-type: map
                  x-kubernetes-list-map-keys: [name]
                  items:
                    type: object
                    required: [name]
                    properties: { name: { type: string }, when: { type: string, format: date, default: '2020-01-01' } }
---
apiVersion: example.com/v1
kind: Widget
metadata: { name: w }
spec:
  mode: fast
  port: 80
  tags: [a, b]
  limits: { x: 1.5 }
  parts: [{ name: a }, { name: b }]
  pod: { apiVersion: v1, kind: Pod, metadata: { name: p } }
---
apiVersion: other.example.com/v1
kind: Gadget
metadata: { name: g }
spec: { items: [{ name: a, size: 1 }], text: "a: 1\nb: [2]\n" }
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  labels: { app: web }
  finalizers: [example.com/a]
  ownerReferences: [{ apiVersion: v1, kind: ConfigMap, name: c, uid: u }]
spec:
  replicas: 2
  strategy: { rollingUpdate: { maxSurge: 25% } }
  selector: { matchLabels: { app: web } }
  template:
    metadata: { labels: { app: web } }
    spec:
      serviceAccount: web
      volumes: [{ name: v, configMap: { name: c } }]
      containers:
        - name: web
          image: web:1
          args: [--port=80, --level, info]
          ports: [{ containerPort: 80 }]
          env: [{ name: A, valueFrom: { fieldRef: { fieldPath: metadata.name } } }]
          resources: { limits: { cpu: 0.5 }, requests: { cpu: 100m } }
          readinessProbe: { httpGet: { port: 80 } }
          volumeMounts: [{ name: v, mountPath: /v }]
---
apiVersion: v1
kind: Service
metadata: { name: web }
spec: { type: NodePort, selector: { app: web }, ports: [{ port: 80, targetPort: http }], sessionAffinity: ClientIP }
---
apiVersion: v1
kind: Secret
metadata: { name: s }
type: Opaque
data: { a: eA== }
stringData: { b: x }
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata:
  name: web
  annotations: { autoscaling.alpha.kubernetes.io/metrics: '[]' }
spec:
  {
    maxReplicas: 3,
    targetCPUUtilizationPercentage: 50,
    scaleTargetRef: { apiVersion: apps/v1, kind: Deployment, name: web },
  }
---
apiVersion: batch/v1
kind: Job
metadata: { name: once }
spec: { template: { spec: { restartPolicy: Never, containers: [{ name: a, image: a }] } } }
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata: { name: web }
roleRef: { kind: Role, name: web }
subjects: [{ kind: ServiceAccount, name: web }]
