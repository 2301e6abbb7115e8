# The gateways' own Service also has their metrics, which a load balancer must not offer.
apiVersion: v1
kind: Service
metadata: {{- include "forage.metadata" (dict "root" . "annotations" .Values.service.annotations) | nindent 2 }}
spec:
  type: {{ .Values.service.type }}
  {{- if ne .Values.service.type "ClusterIP" }}
  # It keeps callers' addresses, by which anonymous visitors are told apart.
  externalTrafficPolicy: Local
  {{- end }}
  selector: {{- include "forage.selector" (dict "root" . "name" "gateway") | nindent 4 }}
  ports:
    - {name: http, port: {{ .Values.service.port }}, targetPort: api}
{{- with .Values.ingress }}
{{- if .enabled }}
---
apiVersion: networking.k8s.io/v1
kind: Ingress
metadata: {{- include "forage.metadata" (dict "root" $ "annotations" .annotations) | nindent 2 }}
spec:
  {{- with .className }}
  ingressClassName: {{ quote . }}
  {{- end }}
  {{- if .tlsSecret }}
  tls:
    - {hosts: [{{ quote .host }}], secretName: {{ quote .tlsSecret }}}
  {{- end }}
  rules:
    - host: {{ required "An ingress needs ingress.host." .host | quote }}
      http:
        paths:
          - path: /
            pathType: Prefix
            backend:
              service: {name: {{ include "forage.prefix" $ }}, port: {name: http}}
{{- end }}
{{- end }}
