apiVersion: apps/v1
kind: Deployment
metadata:
  name: laplaced
spec:
  # No replicas: the autoscaler owns that field.
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 25%}
  template:
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # they would add LAPLACED_* variables
      terminationGracePeriodSeconds: 200 # past -drain-delay plus -shutdown-timeout
      securityContext:
        runAsNonRoot: true
        runAsUser: 65532
        runAsGroup: 65532
        fsGroup: 65532
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels:
              app.kubernetes.io/name: laplaced
      containers:
        - name: laplaced
          image: laplaced
          env:
            - {name: LAPLACED_API_KEYS_FILE, value: /etc/laplaced/keys}
            - {name: LAPLACED_DRAIN_DELAY, value: 10s}
          ports:
            - {name: http, containerPort: 8080}
          readinessProbe:
            httpGet: {path: /readyz, port: http}
            periodSeconds: 3
            timeoutSeconds: 3
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          # The server takes its threads and its memory budget from the limits, and may use all of that memory.
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {cpu: "2", memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: keys, mountPath: /etc/laplaced, readOnly: true}
      volumes:
        # The operator makes this Secret. Without it, or with no key in it, no pod starts.
        - name: keys
          secret: {secretName: laplaced-keys, defaultMode: 0440}
