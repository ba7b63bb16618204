{{- /* Values that cannot work together fail here, and not later in a pod. This file renders nothing. */ -}}
{{- $config := include "pghush.config.text" . | include "pghush.searchable" -}}
{{- $problems := list -}}

{{- $variables := list -}}
{{- range .Values.extraEnv }}{{ $variables = append $variables .name }}{{ end -}}

{{- if not (or .Values.upstream .Values.routes (include "pghush.config.find" (list . "upstream.address")) (has "PGHUSH_UPSTREAM_ADDRESS" $variables)) -}}
  {{- $problems = append $problems "set upstream to the PostgreSQL server, as host:port, or list routes" -}}
{{- end -}}
{{- if ne (len (splitList "{" $config)) (len (splitList "}" $config)) -}}
  {{- $problems = append $problems "config has a { that is not closed, or a } that closes nothing" -}}
{{- end -}}
{{- $routesWithoutPorts := and (not .Values.routes) (regexMatch `(?i)\broutes\s*[=:]?\s*\[?\s*\{` $config) -}}
{{- if or $routesWithoutPorts (and .Values.routes (include "pghush.fragment.find" (list . "routes"))) -}}
  {{- $problems = append $problems "config lists routes; move them to the value routes, which gives each a port of the Service" -}}
{{- end -}}
{{- range $setting, $port := dict "listen.address" 6432 "admin.address" 9432 -}}
  {{- if not (include "pghush.fragment.find" (list $ $setting) | regexMatch (printf `^(0\.0\.0\.0|\*|\[::\]|\$[^:]*)?(:%d)?$` $port)) -}}
    {{- $problems = append $problems (printf "config sets %s, but the Service and the probes need port %d on every address; remove it" $setting $port) -}}
  {{- end -}}
{{- end -}}

{{- if and .Values.adminTokenSecret (include "pghush.config.find" (list . "admin.trust-loopback") | regexMatch `^(?i:true|yes|on)$`) -}}
  {{- $problems = append $problems "config sets admin.trust-loopback, which would let a port-forward in without the token of adminTokenSecret; remove one" -}}
{{- end -}}
{{- $upstreams := list .Values.upstream -}}
{{- range .Values.routes }}{{ $upstreams = append $upstreams .upstream }}{{ end -}}
{{- range compact $upstreams -}}
  {{- /* The value is not quoted back, since it may hold a password. */ -}}
  {{- if or (regexMatch `[@?,]` .) (gt (regexFind `:[0-9]+$` . | trimPrefix ":" | atoi) 65535) -}}
    {{- $problems = append $problems "an upstream is one host:port, with a port up to 65535 and no user, password or parameters" -}}
  {{- end -}}
{{- end -}}

{{- $hasCa := or .Values.upstreamTls.caSecret (include "pghush.config.find" (list . "upstream.tls.ca")) -}}
{{- $names := dict -}}
{{- $ports := dict "9432" "the admin port" -}}
{{- if include "pghush.hasDefaultRoute" . -}}
  {{- $_ := set $names "default" true -}}
  {{- $_ := set $ports "6432" "upstream" -}}
  {{- $_ := set $ports (toString (int .Values.service.port)) "upstream" -}}
{{- end -}}
{{- range .Values.routes -}}
  {{- $name := .name -}}
  {{- $own := .config | default "" -}}
  {{- if include "pghush.isWhole" $own -}}
    {{- $problems = append $problems (printf "the route %q has a pghush block; its config takes only listen, upstream, auth, mode, rules and mutes" $name) -}}
  {{- end -}}
  {{- if and (include "pghush.find" (list $own "upstream.tls.mode") | hasPrefix "verify") (not (or $hasCa (include "pghush.find" (list $own "upstream.tls.ca")))) -}}
    {{- $problems = append $problems (printf "the route %q verifies its server, which needs upstreamTls.caSecret or upstream.tls.ca" .name) -}}
  {{- end -}}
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
  {{- if and (hasPrefix "verify-" .mode) (not $hasCa) (not (include "pghush.fragment.find" (list $ "upstream.tls.mode"))) -}}
    {{- $problems = append $problems (printf "upstreamTls.mode %s needs upstreamTls.caSecret, or upstream.tls.ca in config" .mode) -}}
  {{- end -}}
{{- end -}}

{{- range $key, $types := dict "externalTrafficPolicy" "NodePort or LoadBalancer" "nodePort" "NodePort or LoadBalancer" "loadBalancerSourceRanges" "LoadBalancer" "loadBalancerClass" "LoadBalancer" -}}
  {{- if and (get $.Values.service $key) (not (contains $.Values.service.type $types)) -}}
    {{- $problems = append $problems (printf "service.%s needs service.type %s" $key $types) -}}
  {{- end -}}
{{- end -}}
{{- with include "pghush.mebibytes" ((.Values.resources).limits).memory -}}
  {{- if gt (include "pghush.mebibytes" ($.Values.resources.requests).memory | atoi) (atoi .) -}}
    {{- $problems = append $problems "resources.requests.memory is above resources.limits.memory; raise the limit too" -}}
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
{{- range $variables -}}
  {{- if or (has . (list "JAVA_OPTS" "PGHUSH_POD_MIB" "PGHUSH_ADMIN_ADDRESS" "PGHUSH_LISTEN_ADDRESS")) (and $.Values.adminTokenSecret (eq . "PGHUSH_ADMIN_TOKEN_FILE")) -}}
    {{- $problems = append $problems (printf "extraEnv sets %s, which follows from the chart's own values; remove it" .) -}}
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
  {{- else if regexMatch `^/(etc/pghush|secrets/(admin|tls|upstream-ca|upstream-client))/?$` .mountPath -}}
    {{- $problems = append $problems (printf "extraVolumeMounts has the path %s, which the chart uses" .mountPath) -}}
  {{- end -}}
{{- end -}}

{{- if $problems }}{{ fail (join "\n- " (prepend $problems "these values cannot work:")) }}{{ end -}}
