# A playground, with a fixed password and ports on loopback only:
#   docker compose --file deploy/compose/compose.yaml up --build
# Grafana is on port 3000, Prometheus on 9090, and the proxy's page on 9432 (token: playground).
name: pghush
services:
  postgres:
    image: postgres:18
    environment: { POSTGRES_PASSWORD: playground }
  pghush:
    build: { context: ../.., dockerfile: deploy/image/Dockerfile }
    environment:
      PGHUSH_UPSTREAM_ADDRESS: postgres:5432
      PGHUSH_ADMIN_TOKEN_FILE: /etc/pghush/token
    volumes: ["./token:/etc/pghush/token:ro"]
    ports: ["127.0.0.1:6432:6432", "127.0.0.1:9432:9432"]
    read_only: true
    mem_limit: 128m
    stop_grace_period: 30s
  flood:
    image: postgres:18
    environment: { PGHOST: pghush, PGPORT: "6432", PGUSER: postgres, PGPASSWORD: playground }
    volumes: ["./flood.sql:/flood.sql:ro"]
    command: [sh, -c, "psql --quiet --file /flood.sql >/dev/null 2>&1"]
    restart: unless-stopped
    init: true
  prometheus:
    image: prom/prometheus:v3.5.0
    volumes:
      - ./prometheus.yaml:/etc/prometheus/prometheus.yml:ro
      - ../helm/pghush/files/rules.yaml:/etc/prometheus/rules.yaml:ro
    ports: ["127.0.0.1:9090:9090"]
  grafana:
    image: grafana/grafana:12.1.0
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_DASHBOARDS_DEFAULT_HOME_DASHBOARD_PATH: /dashboards/pghush.json
    volumes:
      - ./datasource.yaml:/etc/grafana/provisioning/datasources/prometheus.yaml:ro
      - ../helm/pghush/files/dashboard.json:/dashboards/pghush.json:ro
    ports: ["127.0.0.1:3000:3000"]
