{{- /*
A few settings in config also shape the pod, or can be refused early, so the chart searches the text for them.
This takes no part in the merging, which is the proxy's.
*/ -}}

{{- /* A text without its comments and quotes, and without those strings that could be taken for settings. */ -}}
{{- define "pghush.searchable" -}}
{{ regexReplaceAll `(?s:""".*?"""+)|"((?:[^"\\\n{}=:]|:[\w:\]/])*)"|"(?:[^"\\\n]|\\.)*"|(\$)\{([^}\n]*)\}|(://)|(?:#|//).*` . "${1}${2}${3}${4}" }}
{{- end }}

{{- /* The last value of a setting, written as `a.b = value` or `a { b = value }`. It takes a list: the text and the path. */ -}}
{{- define "pghush.find" -}}
{{- $dotOrBlock := `(?:\.|\s*[=:]?\s*\{(?:(?:[^{}]|\{[^{}]*\})*[\s,])?)` -}}
{{- $setting := printf `(?i)\b%s\s*[=:]\s*(\[[^\]]*\][^\s,}]*|[^\n,}]*)` (last . | replace "-" "[-_]" | replace "." $dotOrBlock) -}}
{{- with regexFindAll $setting (include "pghush.searchable" (first .)) -1 -}}
{{ regexReplaceAll $setting (last .) "${1}" | trim }}
{{- end -}}
{{- end }}

{{- /* The same in config. It takes a list: the context and the path. */ -}}
{{- define "pghush.config.find" -}}
{{ include "pghush.find" (list (include "pghush.config.text" (first .)) (last .)) }}
{{- end }}

{{- /* The same, but only if config is a fragment, whose settings beat the chart's. */ -}}
{{- define "pghush.fragment.find" -}}
{{ if not (include "pghush.config.text" (first .) | include "pghush.isWhole") }}{{ include "pghush.config.find" . }}{{ end }}
{{- end }}
