{{- /*
Reads just enough HOCON to tell which settings a text has. It gives a JSON object from each path to its value, with no
quotes, comments or layout: `Limits { label_sets = "50" }` gives {"limits.label-sets": "50"}. A list is one value.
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
      {{- $value = append $value (trimAll `"` $token) -}}
    {{- end -}}
  {{- else if eq $token "{" -}}
    {{- $blocks = append $blocks $key -}}
    {{- $key = "" }}{{ $assigned = false -}}
  {{- else if has $token (list "}" "," "\n") -}}
    {{- if $value -}}
      {{- $_ := set $settings (append $blocks $key | compact | join ".") (join "" $value) -}}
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
    {{- $key = print $key (trimAll `"` $token | lower | replace "_" "-") -}}
  {{- end -}}
{{- end -}}
{{- if or $blocks $lists }}{{ fail "config has a { or a [ that is not closed" }}{{ end -}}
{{- toJson $settings -}}
{{- end }}
