{{- /* Values that cannot work together fail here, and not later in a pod. This file renders nothing. */ -}}
{{- $given := include "pghush.config.settings" . | fromJson -}}
{{- $fragment := not (include "pghush.config.isWhole" .) -}}
{{- $problems := list -}}

{{- if not (or .Values.upstream .Values.routes (hasKey $given "upstream.address")) -}}
  {{- $problems = append $problems "set upstream to the PostgreSQL server, as host:port, or list routes" -}}
{{- end -}}
{{- if and (ne (get $given "routes" | default "[]") "[]") (or $fragment (not .Values.routes)) -}}
  {{- $problems = append $problems "config lists routes; move them to the value routes, which gives each a port of the Service" -}}
{{- end -}}
{{- range $setting, $port := dict "listen.address" 6432 "admin.address" 9432 -}}
  {{- if and $fragment (not (regexMatch (printf `^((0\.0\.0\.0|\*|\[::\]|\$\{.*\})?(:%d)?)$` $port) (get $given $setting))) -}}
    {{- $problems = append $problems (printf "config sets %s, but the Service and the probes need port %d on every address; remove it" $setting $port) -}}
  {{- end -}}
{{- end -}}

{{- $names := dict -}}
{{- $ports := dict "9432" "the admin port" -}}
{{- if include "pghush.hasDefaultRoute" . -}}
  {{- $_ := set $names "default" true -}}
  {{- $_ := set $ports "6432" "upstream" -}}
  {{- $_ := set $ports (toString (int .Values.service.port)) "upstream" -}}
{{- end -}}
{{- range .Values.routes -}}
  {{- $_ := include "pghush.hocon" (.config | default "") -}}
  {{- $port := toString (int .port) -}}
  {{- if hasKey $names .name -}}
    {{- $problems = append $problems (printf "two routes are named %q; that of upstream is named \"default\"" .name) -}}
  {{- else if hasKey $ports $port -}}
    {{- $problems = append $problems (printf "the route %q has port %s, which is taken by %s" .name $port (get $ports $port)) -}}
  {{- end -}}
  {{- $_ := set $names .name true -}}
  {{- $_ := set $ports $port (printf "the route %q" .name) -}}
{{- end -}}

{{- if and .Values.tls.verifyClients (not .Values.tls.secret) -}}
  {{- $problems = append $problems "tls.verifyClients needs tls.secret, with a ca.crt" -}}
{{- end -}}
{{- with .Values.upstreamTls -}}
  {{- if and (hasPrefix "verify-" .mode) (not .caSecret) (not (hasKey $given "upstream.tls.ca")) (not (and $fragment (hasKey $given "upstream.tls.mode"))) -}}
    {{- $problems = append $problems (printf "upstreamTls.mode %s needs upstreamTls.caSecret, or upstream.tls.ca in config" .mode) -}}
  {{- end -}}
{{- end -}}

{{- with .Values.service -}}
  {{- if and .externalTrafficPolicy (eq .type "ClusterIP") -}}
    {{- $problems = append $problems "service.externalTrafficPolicy needs service.type NodePort or LoadBalancer" -}}
  {{- end -}}
  {{- if and .loadBalancerSourceRanges (ne .type "LoadBalancer") -}}
    {{- $problems = append $problems "service.loadBalancerSourceRanges needs service.type LoadBalancer" -}}
  {{- end -}}
{{- end -}}
{{- if .Values.autoscaling.enabled -}}
  {{- if gt (int .Values.autoscaling.minReplicas) (int .Values.autoscaling.maxReplicas) -}}
    {{- $problems = append $problems "autoscaling.minReplicas is above autoscaling.maxReplicas" -}}
  {{- end -}}
  {{- if not (or ((.Values.resources).requests).cpu ((.Values.resources).limits).cpu) -}}
    {{- $problems = append $problems "autoscaling needs resources.requests.cpu, of which its target is a share" -}}
  {{- end -}}
{{- end -}}
{{- if and (.Values.serviceAccount).annotations (not .Values.serviceAccount.create) -}}
  {{- $problems = append $problems "serviceAccount.annotations needs serviceAccount.create" -}}
{{- end -}}

{{- range $value := list "commonLabels" "podLabels" -}}
  {{- range $label, $_ := include "pghush.selector" $ | fromYaml -}}
    {{- if hasKey (get $.Values $value | default dict) $label -}}
      {{- $problems = append $problems (printf "%s sets %s, by which the chart finds its pods; remove it" $value $label) -}}
    {{- end -}}
  {{- end -}}
{{- end -}}
{{- range .Values.extraEnv -}}
  {{- if has .name (list "JAVA_OPTS" "PGHUSH_POD_MIB" "PGHUSH_ADMIN_TOKEN_FILE" "PGHUSH_ADMIN_ADDRESS" "PGHUSH_LISTEN_ADDRESS") -}}
    {{- $problems = append $problems (printf "extraEnv sets %s, which follows from the chart's own values; remove it" .name) -}}
  {{- end -}}
{{- end -}}
{{- $volumes := append (include "pghush.secrets" . | fromYaml | keys) "config" -}}
{{- range .Values.extraVolumes -}}
  {{- if has .name $volumes -}}
    {{- $problems = append $problems (printf "extraVolumes has the name %q, which is taken" .name) -}}
  {{- end -}}
  {{- $volumes = append $volumes .name -}}
{{- end -}}
{{- range .Values.extraVolumeMounts -}}
  {{- if not (has .name $volumes) -}}
    {{- $problems = append $problems (printf "extraVolumeMounts names %q, which is not in extraVolumes" .name) -}}
  {{- end -}}
{{- end -}}

{{- if $problems }}{{ fail (join "\n- " (prepend $problems "these values cannot work:")) }}{{ end -}}
