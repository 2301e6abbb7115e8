{{- if not .Values.secrets.existing }}
{{- $standing := (lookup "v1" "Secret" .Release.Namespace (include "forage.secretName" .)).data | default dict }}
{{- $needed := list "adminKey" "serviceToken" }}
{{- range include "forage.stores" . | fromYaml }}{{ $needed = append $needed .secret }}{{ end }}
apiVersion: v1
kind: Secret
{{- /* The volumes outlive an uninstall, so the admin key does too. */}}
metadata: {{- include "forage.metadata" (dict "root" . "annotations" (dict "helm.sh/resource-policy" "keep")) | nindent 2 }}
data:
  {{- range $key, $given := omit .Values.secrets "existing" }}
  {{- if $given }}
  {{ $key }}: {{ b64enc $given | quote }}
  {{- else if has $key $needed }}
  {{ $key }}: {{ get $standing $key | default (randAlphaNum 40 | b64enc) | quote }}
  {{- end }}
  {{- end }}
{{- end }}
