# A shared MLflow server on PostgreSQL, and a training job. See docs/teams.md.
name: fewlabel

x-image: &image
  build:
    context: ..
    dockerfile: docker/Dockerfile

services:
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: mlflow
      POSTGRES_DB: mlflow
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?choose a password}
    volumes:
      - database:/var/lib/postgresql/data
    healthcheck:
      test: [CMD, pg_isready, --host=127.0.0.1, --username=mlflow]
      interval: 5s
      retries: 12
    restart: unless-stopped

  mlflow:
    <<: *image
    command:
      - mlflow
      - server
      - --host=0.0.0.0 # inside the container; the port below is published on loopback only
      - --port=5000
      - --workers=1
      - --backend-store-uri=postgresql+psycopg2://mlflow@postgres:5432/mlflow
      - --artifacts-destination=/artifacts
      - --allowed-hosts=mlflow:*,localhost:*,127.0.0.1:*,${PUBLIC_HOST:-localhost}
      - --cors-allowed-origins=${PUBLIC_ORIGIN:-http://localhost:5000}
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:?choose a password} # so that it is in no command line or log
    ports:
      - 127.0.0.1:5000:5000
    volumes:
      - artifacts:/artifacts
    depends_on:
      postgres:
        condition: service_healthy
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]
      interval: 5s
      retries: 24
    restart: unless-stopped

  train:
    <<: *image
    profiles: [train]
    entrypoint: [fewlabel, train]
    command: [-m, "dataset=cert,student", "method=rasco,cobc"]
    environment:
      MLFLOW_TRACKING_URI: http://mlflow:5000
    volumes:
      - data:/data
      - cache:/cache
    depends_on:
      mlflow:
        condition: service_healthy

volumes:
  database:
  artifacts:
  data:
  cache:
