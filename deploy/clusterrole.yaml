# The rights that `fieldwise plan` needs for the built-in kinds, Secrets aside. It can change nothing.
# Each resource is named, since `get` on `*` would include pods/exec, pods/log and nodes/proxy.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: fieldwise-plan
rules:
  - apiGroups: ['']
    resources:
      [
        configmaps,
        endpoints,
        limitranges,
        namespaces,
        nodes,
        persistentvolumeclaims,
        persistentvolumes,
        pods,
        podtemplates,
        replicationcontrollers,
        resourcequotas,
        serviceaccounts,
        services,
      ]
    verbs: [get, list]
  - apiGroups: [admissionregistration.k8s.io]
    resources:
      [
        mutatingadmissionpolicies,
        mutatingadmissionpolicybindings,
        mutatingwebhookconfigurations,
        validatingadmissionpolicies,
        validatingadmissionpolicybindings,
        validatingwebhookconfigurations,
      ]
    verbs: [get, list]
  - apiGroups: [apiextensions.k8s.io]
    resources: [customresourcedefinitions]
    verbs: [get, list]
  - apiGroups: [apiregistration.k8s.io]
    resources: [apiservices]
    verbs: [get, list]
  - apiGroups: [apps]
    resources: [controllerrevisions, daemonsets, deployments, replicasets, statefulsets]
    verbs: [get, list]
  - apiGroups: [autoscaling]
    resources: [horizontalpodautoscalers]
    verbs: [get, list]
  - apiGroups: [batch]
    resources: [cronjobs, jobs]
    verbs: [get, list]
  - apiGroups: [certificates.k8s.io]
    resources: [certificatesigningrequests]
    verbs: [get, list]
  - apiGroups: [coordination.k8s.io]
    resources: [leases]
    verbs: [get, list]
  - apiGroups: [discovery.k8s.io]
    resources: [endpointslices]
    verbs: [get, list]
  - apiGroups: [flowcontrol.apiserver.k8s.io]
    resources: [flowschemas, prioritylevelconfigurations]
    verbs: [get, list]
  - apiGroups: [networking.k8s.io]
    resources: [ingressclasses, ingresses, ipaddresses, networkpolicies, servicecidrs]
    verbs: [get, list]
  - apiGroups: [node.k8s.io]
    resources: [runtimeclasses]
    verbs: [get, list]
  - apiGroups: [policy]
    resources: [poddisruptionbudgets]
    verbs: [get, list]
  - apiGroups: [rbac.authorization.k8s.io]
    resources: [clusterrolebindings, clusterroles, rolebindings, roles]
    verbs: [get, list]
  - apiGroups: [resource.k8s.io]
    resources: [deviceclasses, resourceclaims, resourceclaimtemplates, resourceslices]
    verbs: [get, list]
  - apiGroups: [scheduling.k8s.io]
    resources: [priorityclasses]
    verbs: [get, list]
  - apiGroups: [storage.k8s.io]
    resources: [csidrivers, csinodes, csistoragecapacities, storageclasses, volumeattachments, volumeattributesclasses]
    verbs: [get, list]
