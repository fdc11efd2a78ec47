# nginx looks a name up once, and a pod's address changes, so each pod has a Service.
apiVersion: v1
kind: Service
metadata:
  name: decant-0
spec:
  selector: {statefulset.kubernetes.io/pod-name: decant-0}
  ports: [{name: http, port: 7450}]
---
apiVersion: v1
kind: Service
metadata:
  name: decant-1
spec:
  selector: {statefulset.kubernetes.io/pod-name: decant-1}
  ports: [{name: http, port: 7450}]
