# Kafka, a Connect worker with Rowtail, and a sample application. Build the plugin first: ./mvnw package -DskipTests
services:
  kafka:
    image: apache/kafka:4.4.0
    ports:
      - "127.0.0.1:${KAFKA_PORT:-9092}:9092"
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: HOST://:9092,INTERNAL://:19092,CONTROLLER://localhost:9093
      KAFKA_ADVERTISED_LISTENERS: HOST://127.0.0.1:${KAFKA_PORT:-9092},INTERNAL://kafka:19092
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: HOST:PLAINTEXT,INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@localhost:9093
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: 1
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: 1
      KAFKA_GROUP_INITIAL_REBALANCE_DELAY_MS: 0
    healthcheck:
      test: nc -z 127.0.0.1 19092
      interval: 2s
      retries: 60

  # Writes as user 1000, which the worker runs as too.
  app:
    image: alpine:3.22
    init: true
    volumes:
      - data:/data
      - ./src/demo:/demo:ro
    command:
      - sh
      - -ec
      - |
        apk add --no-cache sqlite su-exec
        chown 1000:1000 /data
        [ -e /data/app.db ] || su-exec 1000:1000 sqlite3 /data/app.db '.read /demo/schema.sql'
        touch /tmp/ready
        while sleep 5; do
          su-exec 1000:1000 sqlite3 /data/app.db '.timeout 5000' '.read /demo/activity.sql'
        done
    healthcheck:
      test: test -e /tmp/ready
      interval: 2s
      retries: 60

  connect:
    image: apache/kafka:4.4.0
    depends_on:
      kafka:
        condition: service_healthy
      app:
        condition: service_healthy
    ports:
      - "127.0.0.1:${CONNECT_PORT:-8083}:8083"
    volumes:
      - data:/data
      - ./target:/build:ro
      - ./config:/config:ro
    command:
      - sh
      - -ec
      - |
        mkdir -p /tmp/plugins
        unzip -oq /build/rowtail-*.zip -d /tmp/plugins
        cat /config/worker.properties - >/tmp/worker.properties <<END
        bootstrap.servers=kafka:19092
        listeners=http://:8083
        plugin.path=/tmp/plugins
        END
        exec /opt/kafka/bin/connect-distributed.sh /tmp/worker.properties
    healthcheck:
      test: wget -q -O /dev/null http://127.0.0.1:8083/health
      interval: 2s
      retries: 60

  # Registers the connector, unless an earlier run has.
  register:
    image: curlimages/curl:8.14.1
    depends_on:
      connect:
        condition: service_healthy
    volumes:
      - ./config:/config:ro
    command:
      - sh
      - -ec
      - |
        curl -sf http://connect:8083/connectors/app ||
          curl -sS --fail-with-body --json @/config/sqlite-source.json http://connect:8083/connectors

# WAL needs shared memory, which a named volume gives and a desktop or network bind mount does not.
volumes:
  data:
