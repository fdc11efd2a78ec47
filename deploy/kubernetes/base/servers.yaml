apiVersion: v1
kind: Service
metadata:
  name: decant-servers
spec:
  clusterIP: None
  selector: {app.kubernetes.io/name: decant}
  ports: [{name: http, port: 7450}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: decant
spec:
  replicas: 2
  serviceName: decant-servers
  podManagementPolicy: Parallel
  selector:
    matchLabels: {app.kubernetes.io/name: decant}
  template:
    metadata:
      labels: {app.kubernetes.io/name: decant}
      annotations: {prometheus.io/scrape: "true", prometheus.io/port: "7450"}
    spec:
      automountServiceAccountToken: false
      # Or Kubernetes would add DECANT_ variables of its own.
      enableServiceLinks: false
      terminationGracePeriodSeconds: 60
      securityContext:
        runAsNonRoot: true
        runAsUser: 7450
        runAsGroup: 7450
        fsGroup: 7450
        seccompProfile: {type: RuntimeDefault}
      tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
      containers:
        - name: decantd
          image: decant
          env:
            - {name: DECANT_BACKEND, value: cuda}
            - {name: DECANT_TOKENS, value: /etc/decant/secret/tokens}
            - {name: DECANT_LOG_FORMAT, value: json}
            - name: DECANT_THREADS
              valueFrom:
                resourceFieldRef: {resource: requests.cpu}
          ports: [{name: http, containerPort: 7450}]
          resources:
            requests: {cpu: "4", memory: 8Gi}
            limits: {memory: 8Gi, nvidia.com/gpu: 1}
          # Nothing is answered until the state folder has been replayed.
          startupProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 2
            failureThreshold: 450
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: state, mountPath: /var/lib/decant}
            - {name: tokens, mountPath: /etc/decant/secret, readOnly: true}
      volumes:
        - name: tokens
          secret: {secretName: decant-tokens, defaultMode: 0440}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
