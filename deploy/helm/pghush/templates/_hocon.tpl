{{- /*
Reads just enough HOCON to tell which settings a text has. It gives a JSON object from each path to its value, with no
quotes, comments or layout: `Limits { label_sets = "50" }` gives {"Limits.label_sets": "50"}. A list is one value.
*/ -}}
{{- define "pghush.hocon" -}}
{{- $string := `(?s:""".*?"""+)|"(?:[^"\\\n]|\\.)*"` -}}
{{- $comment := `(?:#|//)[^\n]*` -}}
{{- $word := `\$\{[^}\n]*\}|://[^\s{},]*|[^\s{}\[\],=:"#/$]+` -}}
{{- $blocks := list -}}{{- /* The keys of the blocks that are open. */ -}}
{{- $lists := 0 -}}{{- /* How deep it is inside a list. */ -}}
{{- $key := "" -}}
{{- $value := list -}}
{{- $assigned := false -}}{{- /* Whether the key's = or : has come. */ -}}
{{- $settings := dict -}}
{{- range $token := regexFindAll (printf `%s|%s|%s|\n|\S` $string $comment $word) (print . "\n") -1 -}}
  {{- if or (hasPrefix "#" $token) (hasPrefix "//" $token) -}}
  {{- else if or $lists (eq $token "[") -}}
    {{- $lists = add $lists (get (dict "[" 1 "{" 1 "}" -1 "]" -1) $token | default 0) -}}
    {{- /* Rules are long, and nothing here asks what is in them. */ -}}
    {{- if not (or (has $token (list "," "\n")) (and $value (regexMatch `(rules|mutes|tests)$` $key))) -}}
      {{- $value = append $value (print (trimAll `"` $token) " ") -}}
    {{- end -}}
  {{- else if eq $token "{" -}}
    {{- $blocks = append $blocks $key -}}
    {{- $key = "" }}{{ $assigned = false -}}
  {{- else if has $token (list "}" "," "\n") -}}
    {{- if $value -}}
      {{- $_ := set $settings (append $blocks $key | compact | join ".") (join "" $value | trim) -}}
      {{- $key = "" }}{{ $value = list }}{{ $assigned = false -}}
    {{- end -}}
    {{- if eq $token "}" -}}
      {{- if not $blocks }}{{ fail "config has a } that closes nothing" }}{{ end -}}
      {{- $blocks = initial $blocks -}}
    {{- end -}}
  {{- else if $assigned -}}
    {{- $value = append $value (trimAll `"` $token) -}}
  {{- else if has $token (list "=" ":") -}}
    {{- $assigned = true -}}
  {{- else -}}
    {{- $key = print $key (trimAll `"` $token) -}}
  {{- end -}}
{{- end -}}
{{- if or $blocks $lists }}{{ fail "config has a { or a [ that is not closed" }}{{ end -}}
{{- toJson $settings -}}
{{- end }}

{{- /* Takes that result, and gives it by the paths that the manual has: in lower case, with hyphens, and inside the pghush block. */ -}}
{{- define "pghush.hocon.settings" -}}
{{- $settings := dict -}}
{{- range $path, $value := fromJson . -}}
  {{- $_ := set $settings (lower $path | replace "_" "-" | trimPrefix "pghush.") $value -}}
{{- end -}}
{{ toJson $settings }}
{{- end }}

{{- /*
Writes settings that are to stand beside a text, one to a line. It takes a list: what pghush.hocon gave for the text,
a prefix for the paths, and the settings. The proxy refuses a key in two spellings, so beside `Listen { … }`
this writes `Listen.address`.
*/ -}}
{{- define "pghush.hocon.lines" -}}
{{- $spellings := dict -}}
{{- range $path, $_ := fromJson (first .) -}}
  {{- $soFar := "" -}}
  {{- range splitList "." $path -}}
    {{- $soFar = print $soFar "." (lower . | replace "_" "-") -}}
    {{- $_ := set $spellings $soFar . -}}
  {{- end -}}
{{- end -}}
{{- range $path, $value := last . -}}
  {{- $soFar := "" -}}
  {{- $keys := list -}}
  {{- range splitList "." (print (index $ 1) $path) -}}
    {{- $soFar = print $soFar "." . -}}
    {{- $keys = append $keys (get $spellings $soFar | default .) -}}
  {{- end }}
{{ join "." $keys }} = {{ $value }}
{{- end -}}
{{- end }}

{{- /* A time such as 90s or 5min in whole seconds, or nothing if it is not of that form. */ -}}
{{- define "pghush.hocon.seconds" -}}
{{- $unit := regexFind `^(ms|milli|s|m|h|d)` (regexReplaceAll `^[0-9.]+` (lower .) "") -}}
{{- with get (dict "ms" 0.001 "milli" 0.001 "s" 1 "m" 60 "h" 3600 "d" 86400) $unit -}}
{{ mulf . (regexFind `^[0-9.]+` $ | default 0) | ceil | int }}
{{- end -}}
{{- end }}
