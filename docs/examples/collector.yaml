# For the OpenTelemetry Collector's contrib distribution, 0.144 or later: otelcol-contrib --config collector.yaml
# Set OTLP_TOKEN and CLICKHOUSE_PASSWORD, and put your certificate and your ClickHouse's address below.
# Claude Code then sends to https://THIS_HOST:4318. To feed only one of the two, delete the other's pipeline.
extensions:
  bearertokenauth:
    token: ${env:OTLP_TOKEN}

receivers:
  otlp:
    protocols:
      http:
        endpoint: 0.0.0.0:4318
        auth: { authenticator: bearertokenauth }
        tls: { cert_file: /etc/otel/cert.pem, key_file: /etc/otel/key.pem }

processors:
  # All other attributes are dropped, so that no e-mail address, account id or content goes further.
  transform:
    log_statements:
      - keep_keys(resource.attributes, ["service.name", "service.version", "team"])
      - >-
        keep_keys(log.attributes, [
        "event.name", "event.timestamp", "event.sequence", "session.id", "app.version", "team",
        "query_source", "agent_id", "agent_type", "request_id", "duration_ms", "status_code", "success",
        "model", "canonical_model", "speed", "effort", "skill.name", "mcp_server.name",
        "input_tokens", "output_tokens", "cache_read_tokens", "cache_creation_tokens",
        "cache_creation_5m_tokens", "cache_creation_1h_tokens", "cost_usd", "cost_usd_micros",
        "tool_name", "tool_use_id", "tool_result_size_bytes",
        "ccunseen.exported_at", "ccunseen.basis", "ccunseen.requests", "ccunseen.coverage", "ccunseen.batch",
        "ccunseen.from", "ccunseen.to", "ccunseen.span_start", "ccunseen.anchor"])
  # It drops the events that no query reads.
  filter:
    logs:
      log_record:
        - attributes["event.name"] != "api_request" and attributes["event.name"] != "tool_result"

exporters:
  # On this host, run: ccunseen receive --http-port 14318 --grpc-port 0 --keep-attribute team
  otlp_http:
    endpoint: http://127.0.0.1:14318
  clickhouse:
    endpoint: tcp://clickhouse.example.com:9000
    username: collector
    password: ${env:CLICKHOUSE_PASSWORD}
    database: otel
    ttl: 2160h
    sending_queue:
      batch: { min_size: 5000, flush_timeout: 5s }

service:
  extensions: [bearertokenauth]
  pipelines:
    # No filter and no batching here: the receiver needs the client's own batches to notice a lost one.
    logs/receive: { receivers: [otlp], processors: [transform], exporters: [otlp_http] }
    logs/clickhouse: { receivers: [otlp], processors: [filter, transform], exporters: [clickhouse] }
