{{- /* The value config with plain line ends, and without the outer braces that JSON has. */ -}}
{{- define "pghush.config.text" -}}
{{- $text := .Values.config | default "" | trimPrefix "\ufeff" | replace "\r\n" "\n" | replace "\r" "\n" -}}
{{- if contains "\x00" $text }}{{ fail "config is not in UTF-8; save the file as that" }}{{ end -}}
{{- $comments := `(?:\s|(?:#|//).*\n)*` -}}
{{ regexReplaceAll (printf `^(%s)\{((?s).*?)\}%s$` $comments $comments) (print $text "\n") "${1}${2}" | trimSuffix "\n" }}
{{- end }}

{{- /* Whether config is a whole file, which begins with the key pghush. */ -}}
{{- define "pghush.config.isWhole" -}}
{{ if regexMatch `^(\s|(#|//).*\n)*"?(?i:pghush)\b` (include "pghush.config.text" .) }}true{{ end }}
{{- end }}

{{- /*
What pghush.hocon gives for config, with the pghush block in each path. Reading a thousand rules takes about half a second,
so the result is kept in the context for the other templates.
*/ -}}
{{- define "pghush.config.parsed" -}}
{{- if not .parsedConfig -}}
  {{- $block := ternary "pghush." "" (empty (include "pghush.config.isWhole" .)) -}}
  {{- $parsed := dict -}}
  {{- range $path, $value := include "pghush.hocon" (include "pghush.config.text" .) | fromJson -}}
    {{- $_ := set $parsed (print $block $path) $value -}}
  {{- end -}}
  {{- $_ := set . "parsedConfig" (toJson $parsed) -}}
{{- end -}}
{{ .parsedConfig }}
{{- end }}

{{- /* The settings in config, as a JSON object by their paths inside the pghush block. */ -}}
{{- define "pghush.config.settings" -}}
{{ include "pghush.hocon.settings" (include "pghush.config.parsed" .) }}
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

{{- /* Whether a port-forward and `kubectl exec` need no token. */ -}}
{{- define "pghush.trustsLoopback" -}}
{{- $given := include "pghush.config.settings" . | fromJson -}}
{{- if hasKey $given "admin.trust-loopback" -}}
  {{- if regexMatch `^(?i:true|yes|on)$` (get $given "admin.trust-loopback") }}true{{ end -}}
{{- else if not (or .Values.adminTokenSecret (and (hasKey $given "admin.token-file") (not (include "pghush.config.isWhole" .)))) -}}
true
{{- end -}}
{{- end }}

{{- /* The pod's grace period: what the proxy may take to stop, by the values or by a fragment, and five seconds more. */ -}}
{{- define "pghush.graceSeconds" -}}
{{- $given := dict -}}
{{- if not (include "pghush.config.isWhole" .) }}{{ $given = include "pghush.config.settings" . | fromJson }}{{ end -}}
{{- $sum := 5 -}}
{{- range $path, $seconds := dict "shutdown.delay" .Values.shutdown.delaySeconds "shutdown.drain-timeout" .Values.shutdown.drainSeconds -}}
  {{- $sum = add $sum (include "pghush.hocon.seconds" (get $given $path) | default $seconds) -}}
{{- end -}}
{{ $sum }}
{{- end }}

{{- /* The settings that come from the chart's other values, as a JSON object from each path to its value in HOCON. */ -}}
{{- define "pghush.ownSettings" -}}
{{- $own := dict
  "listen.address" (quote "0.0.0.0:6432")
  "admin.address" (quote "0.0.0.0:9432")
  "admin.token-file" (quote "/secrets/admin/token")
  "admin.trust-loopback" (include "pghush.trustsLoopback" . | default "false")
  "admin.peers" (printf `["%s-peers.%s.svc:9432"]` (include "pghush.name" .) .Release.Namespace)
  "shutdown.delay" (printf "%ds" (int .Values.shutdown.delaySeconds))
  "shutdown.drain-timeout" (printf "%ds" (int .Values.shutdown.drainSeconds))
-}}
{{- if not (hasKey (include "pghush.config.settings" . | fromJson) "log.format") -}}
  {{- $_ := set $own "log.format" "json" -}}
{{- end -}}
{{- with .Values.upstream -}}
  {{- $_ := set $own "upstream.address" (quote .) -}}
{{- end -}}
{{- if ne .Values.upstreamTls.mode "auto" -}}
  {{- $_ := set $own "upstream.tls.mode" .Values.upstreamTls.mode -}}
{{- end -}}
{{- if .Values.tls.secret -}}
  {{- $_ := set $own "listen.tls.certificate" (quote "/secrets/tls/tls.crt") -}}
  {{- $_ := set $own "listen.tls.key" (quote "/secrets/tls/tls.key") -}}
{{- end -}}
{{- if .Values.tls.verifyClients -}}
  {{- $_ := set $own "listen.tls.client-ca" (quote "/secrets/tls/ca.crt") -}}
{{- end -}}
{{- if .Values.upstreamTls.caSecret -}}
  {{- $_ := set $own "upstream.tls.ca" (quote "/secrets/upstream-ca/ca.crt") -}}
{{- end -}}
{{- if .Values.upstreamTls.clientSecret -}}
  {{- $_ := set $own "upstream.tls.certificate" (quote "/secrets/upstream-client/tls.crt") -}}
  {{- $_ := set $own "upstream.tls.key" (quote "/secrets/upstream-client/tls.key") -}}
{{- end -}}
{{- if .Values.routes -}}
  {{- $_ := set $own "routes" (include "pghush.routes" .) -}}
{{- end -}}
{{ toJson $own }}
{{- end }}

{{- define "pghush.routes" -}}
[
  {{- if include "pghush.hasDefaultRoute" . }}
  { name = default }
  {{- end }}
  {{- range .Values.routes }}
  {{- $own := dict "name" (quote .name) "listen.address" (printf `"0.0.0.0:%d"` (int .port)) "upstream.address" (quote .upstream) }}
  {
    {{- with .config }}
    {{ . }}
    {{- end }}
    {{- include "pghush.hocon.lines" (list (include "pghush.hocon" (.config | default "")) "" $own) | trim | nindent 4 }}
  }
  {{- end }}
]
{{- end }}

{{- /*
The pods' file. The last value of a key wins. A whole file was written for somewhere else, so the chart's settings come
after it. A fragment was written for the chart, so it comes last. Neither is indented, which would change a """string""".
*/ -}}
{{- define "pghush.file" -}}
{{- $text := include "pghush.config.text" . -}}
{{- $own := include "pghush.hocon.lines" (list (include "pghush.config.parsed" .) "pghush." (include "pghush.ownSettings" . | fromJson)) | trim -}}
{{- if include "pghush.config.isWhole" . -}}
{{ $text }}
{{ $own }}
{{ else -}}
{{ $own }}
pghush {
{{ $text }}
}
{{ end -}}
{{- end }}
