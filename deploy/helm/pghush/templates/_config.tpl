{{- /* The value config as a file: with plain line ends, and without the outer braces that JSON has. */ -}}
{{- define "pghush.config.text" -}}
{{- $text := .Values.config | trimPrefix "\ufeff" | replace "\r\n" "\n" | replace "\r" "\n" -}}
{{ regexReplaceAll `^((?:\s|(?:#|//).*\n)*)\{((?s).*)\}\s*$` $text "${1}${2}" }}
{{- end }}

{{- /* Whether config is a whole file, which begins with the key pghush. */ -}}
{{- define "pghush.config.isWhole" -}}
{{ if regexMatch `^(\s|(#|//).*\n)*"?(?i:pghush)\b` (include "pghush.config.text" .) }}true{{ end }}
{{- end }}

{{- /* The settings in config, as a JSON object by their paths inside the pghush block. */ -}}
{{- define "pghush.config.settings" -}}
{{- $settings := dict -}}
{{- range $path, $value := include "pghush.hocon" (include "pghush.config.text" .) | fromJson -}}
  {{- $_ := set $settings (trimPrefix "pghush." $path) $value -}}
{{- end -}}
{{ toJson $settings }}
{{- end }}

{{- /*
Those that a reload does not apply, as docs/configuration.md lists them. The pods carry a checksum of these, so a change
to one of them rolls the pods.
*/ -}}
{{- define "pghush.config.needingRestart" -}}
{{- range $path, $value := include "pghush.config.settings" . | fromJson -}}
{{- if regexMatch `^(admin\.address|listen\.reuse-port|attribution\..*|network\..*|limits\.(memory|notice-inspect|label-sets|keys))$` $path }}
{{ $path }} = {{ $value }}
{{- end -}}
{{- end -}}
{{- end }}

{{- /* The settings that come from the chart's other values. */ -}}
{{- define "pghush.ownSettings" -}}
listen.address = "0.0.0.0:6432"
admin.address = "0.0.0.0:9432"
admin.token-file = "/secrets/admin/token"
admin.peers = ["{{ include "pghush.name" . }}-peers.{{ .Release.Namespace }}.svc:9432"]
shutdown { delay = {{ .Values.shutdown.delaySeconds }}s, drain-timeout = {{ .Values.shutdown.drainSeconds }}s }
{{- $given := include "pghush.config.settings" . | fromJson }}
{{- $ownToken := or .Values.adminTokenSecret (and (hasKey $given "admin.token-file") (not (include "pghush.config.isWhole" .))) }}
{{- if not (or $ownToken (hasKey $given "admin.trust-loopback")) }}
admin.trust-loopback = true
{{- end }}
{{- if not (hasKey $given "log.format") }}
log.format = json
{{- end }}
{{- with .Values.upstream }}
upstream.address = {{ quote . }}
{{- end }}
{{- if ne .Values.upstreamTls.mode "auto" }}
upstream.tls.mode = {{ .Values.upstreamTls.mode }}
{{- end }}
{{- if .Values.tls.secret }}
listen.tls { certificate = "/secrets/tls/tls.crt", key = "/secrets/tls/tls.key" }
{{- end }}
{{- if .Values.tls.verifyClients }}
listen.tls.client-ca = "/secrets/tls/ca.crt"
{{- end }}
{{- if .Values.upstreamTls.caSecret }}
upstream.tls.ca = "/secrets/upstream-ca/ca.crt"
{{- end }}
{{- if .Values.upstreamTls.clientSecret }}
upstream.tls { certificate = "/secrets/upstream-client/tls.crt", key = "/secrets/upstream-client/tls.key" }
{{- end }}
{{- if .Values.routes }}
routes = [
  {{- if include "pghush.hasDefaultRoute" . }}
  { name = default }
  {{- end }}
  {{- range .Values.routes }}
  {
    {{- with .config }}
    {{ . }}
    {{- end }}
    name = {{ quote .name }}, listen.address = "0.0.0.0:{{ int .port }}", upstream.address = {{ quote .upstream }}
  }
  {{- end }}
]
{{- end }}
{{- end }}

{{- /*
The pods' file. The last value of a key wins. A whole file was written for somewhere else, so the chart's settings come
after it. A fragment was written for the chart, so it comes last. Neither is indented, which would change a """string""".
*/ -}}
{{- define "pghush.file" -}}
{{- if include "pghush.config.isWhole" . -}}
{{ include "pghush.config.text" . }}
pghush {
  {{- include "pghush.ownSettings" . | nindent 2 }}
}
{{ else -}}
pghush {
  {{- include "pghush.ownSettings" . | nindent 2 }}
{{ include "pghush.config.text" . }}
}
{{ end -}}
{{- end }}
