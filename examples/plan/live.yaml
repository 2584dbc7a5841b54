apiVersion: v1
items:
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: "2026-12-25T09:25:11Z"
    generation: 2
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"web"}:
                  .: {}
                  f:image: {}
                  f:name: {}
      manager: kubectl
      operation: Apply
      time: "2026-12-25T09:25:11Z"
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:replicas: {}
      manager: kube-controller-manager
      operation: Update
      subresource: scale
    name: web
    namespace: shop
    resourceVersion: "465"
    uid: d9a9f9f7-be99-4fa7-8796-51d79b6e0dfd
  spec:
    progressDeadlineSeconds: 600
    replicas: 5
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: web
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: web
      spec:
        containers:
        - image: shop/web:1.4
          imagePullPolicy: IfNotPresent
          name: web
          resources: {}
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status: {}
- apiVersion: apps/v1
  kind: Deployment
  metadata:
    creationTimestamp: "2026-12-25T09:25:11Z"
    generation: 1
    managedFields:
    - apiVersion: apps/v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:selector: {}
          f:template:
            f:metadata:
              f:labels:
                f:app: {}
            f:spec:
              f:containers:
                k:{"name":"worker"}:
                  .: {}
                  f:image: {}
                  f:name: {}
                  f:resources:
                    f:requests:
                      f:cpu: {}
                      f:memory: {}
      manager: kubectl
      operation: Apply
      time: "2026-12-25T09:25:11Z"
    name: worker
    namespace: shop
    resourceVersion: "463"
    uid: b1a2f4dd-fac5-4c6e-a98f-78a3dd89d48e
  spec:
    progressDeadlineSeconds: 600
    replicas: 1
    revisionHistoryLimit: 10
    selector:
      matchLabels:
        app: worker
    strategy:
      rollingUpdate:
        maxSurge: 25%
        maxUnavailable: 25%
      type: RollingUpdate
    template:
      metadata:
        labels:
          app: worker
      spec:
        containers:
        - image: shop/worker:1.4
          imagePullPolicy: IfNotPresent
          name: worker
          resources:
            requests:
              cpu: 500m
              memory: 1Gi
          terminationMessagePath: /dev/termination-log
          terminationMessagePolicy: File
        dnsPolicy: ClusterFirst
        restartPolicy: Always
        schedulerName: default-scheduler
        securityContext: {}
        terminationGracePeriodSeconds: 30
  status: {}
- apiVersion: v1
  data:
    api-key: bWFkZS11cC1rZXktMQ==
    old-api-key: bWFkZS11cC1rZXktMA==
  kind: Secret
  metadata:
    creationTimestamp: "2026-12-25T09:25:11Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:stringData:
          f:api-key: {}
          f:old-api-key: {}
      manager: kubectl
      operation: Apply
      time: "2026-12-25T09:25:11Z"
    name: payments
    namespace: shop
    resourceVersion: "464"
    uid: 16399ff1-f0ec-4b92-ba92-8d62a7cd21ac
  type: Opaque
- apiVersion: v1
  kind: LimitRange
  metadata:
    creationTimestamp: "2026-12-29T18:40:44Z"
    managedFields:
    - apiVersion: v1
      fieldsType: FieldsV1
      fieldsV1:
        f:spec:
          f:limits: {}
      manager: kubectl
      operation: Apply
      time: "2026-12-29T18:40:44Z"
    name: limits
    namespace: shop
    resourceVersion: "199"
    uid: 2f1f03c5-8d4a-4662-b3dd-250376616609
  spec:
    limits:
    - default:
        memory: 1Gi
      defaultRequest:
        memory: 1Gi
      type: Container
kind: List
metadata:
  resourceVersion: ""
