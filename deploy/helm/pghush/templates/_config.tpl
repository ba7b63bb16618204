{{- /* The value config with plain line ends, and without the outer braces that JSON has. */ -}}
{{- define "pghush.config.text" -}}
{{- $text := .Values.config | default "" | trimPrefix "\ufeff" | replace "\r\n" "\n" | replace "\r" "\n" -}}
{{- if contains "\x00" $text }}{{ fail "config is not in UTF-8; save the file as that" }}{{ end -}}
{{- $comments := `(?:\s|(?:#|//).*\n)*` -}}
{{ regexReplaceAll (printf `^(%s)\{((?s).*?)\}%s$` $comments $comments) (print $text "\n") "${1}${2}" | trimSuffix "\n" }}
{{- end }}

{{- /* Whether a text is a whole file, which begins with the key pghush. */ -}}
{{- define "pghush.isWhole" -}}
{{ if regexMatch `^(\s|(#|//).*\n)*"?(?i:pghush)\b` . }}true{{ end }}
{{- end }}

{{- /*
The pods' file. The proxy lets the last value of a key win, so the order does the merging. A whole file was written for
somewhere else, and the chart's settings come after it. A fragment was written for the chart, and they come before it.
What comes before shares the first line with config, so that the proxy names a mistake by the user's own line number.
It is one file because the old pods of an upgrade reload it too, and must find all their settings there.
*/ -}}
{{- define "pghush.file" -}}
{{- $text := include "pghush.config.text" . -}}
{{- $before := list "log.format = json" (print "admin.trust-loopback = " (include "pghush.trustsLoopback" .)) -}}
{{- $own := list -}}
{{- range $path, $value := include "pghush.ownSettings" . | fromJson }}{{ $own = append $own (print $path " = " (quote $value)) }}{{ end -}}
{{- if include "pghush.isWhole" $text -}}
pghush { {{ join ", " $before }} }, {{ $text }}
pghush {
  {{- join "\n" $own | nindent 2 }}
{{- else -}}
pghush { {{ concat $before $own | join ", " }}, {{ $text }}
{{- end }}
{{- if .Values.adminTokenSecret }}
  admin.trust-loopback = false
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
}
{{ end }}

{{- /* The settings that come from the chart's other values, as a JSON object by their paths. */ -}}
{{- define "pghush.ownSettings" -}}
{{- $own := dict
  "listen.address" "0.0.0.0:6432"
  "admin.address" "0.0.0.0:9432"
  "admin.token-file" "/secrets/admin/token"
  "admin.peers" (printf "%s-peers.%s.svc:9432" (include "pghush.name" .) .Release.Namespace)
  "shutdown.delay" (printf "%ds" (int .Values.shutdown.delaySeconds))
  "shutdown.drain-timeout" (printf "%ds" (int .Values.shutdown.drainSeconds))
-}}
{{- with .Values.upstream -}}
  {{- $_ := set $own "upstream.address" . -}}
{{- end -}}
{{- if ne .Values.upstreamTls.mode "auto" -}}
  {{- $_ := set $own "upstream.tls.mode" .Values.upstreamTls.mode -}}
{{- end -}}
{{- if .Values.tls.secret -}}
  {{- $_ := set $own "listen.tls.certificate" "/secrets/tls/tls.crt" -}}
  {{- $_ := set $own "listen.tls.key" "/secrets/tls/tls.key" -}}
{{- end -}}
{{- if .Values.tls.verifyClients -}}
  {{- $_ := set $own "listen.tls.client-ca" "/secrets/tls/ca.crt" -}}
{{- end -}}
{{- if .Values.upstreamTls.caSecret -}}
  {{- $_ := set $own "upstream.tls.ca" "/secrets/upstream-ca/ca.crt" -}}
{{- end -}}
{{- if .Values.upstreamTls.clientSecret -}}
  {{- $_ := set $own "upstream.tls.certificate" "/secrets/upstream-client/tls.crt" -}}
  {{- $_ := set $own "upstream.tls.key" "/secrets/upstream-client/tls.key" -}}
{{- end -}}
{{ toJson $own }}
{{- end }}

{{- /* Whether a port-forward and `kubectl exec` need no token, unless config says otherwise. */ -}}
{{- define "pghush.trustsLoopback" -}}
{{ not (or .Values.adminTokenSecret (include "pghush.fragment.find" (list . "admin.token-file"))) }}
{{- end }}

{{- /* The settings that a reload does not apply, as docs/configuration.md lists them. The pods roll when these change. */ -}}
{{- define "pghush.needingRestart" -}}
{{- range $path := splitList " " "admin.address listen.reuse-port attribution.enabled attribution.skip-functions traffic.enabled network.transport network.threads limits.memory limits.notice-inspect limits.label-sets limits.keys" }}
{{ include "pghush.config.find" (list $ $path) }}
{{- end -}}
{{- end }}

{{- /* The pod's grace period: what the proxy may take to stop, by the values or by a fragment, and five seconds more. */ -}}
{{- define "pghush.graceSeconds" -}}
{{- $sum := 5 -}}
{{- range $path, $seconds := dict "shutdown.delay" .Values.shutdown.delaySeconds "shutdown.drain-timeout" .Values.shutdown.drainSeconds -}}
  {{- $sum = add $sum (include "pghush.fragment.find" (list $ $path) | include "pghush.seconds" | default $seconds) -}}
{{- end -}}
{{ $sum }}
{{- end }}
