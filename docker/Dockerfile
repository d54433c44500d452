# One image for the MLflow server and for training. Build it from the repository's root.
FROM python:3.14-slim

ENV MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    MLFLOW_SERVER_ENABLE_JOB_EXECUTION=false \
    FEWLABEL_DATA=/data \
    NUMBA_CACHE_DIR=/cache \
    PIP_NO_CACHE_DIR=1

WORKDIR /source
COPY constraints.txt ./
# The CPU build, which is several gigabytes smaller than the default one.
RUN pip install -c constraints.txt --extra-index-url https://download.pytorch.org/whl/cpu torch
COPY pyproject.toml README.md LICENSE ./
COPY conf conf
COPY src src
RUN pip install -c constraints.txt ".[server]" \
    && useradd --create-home --uid 1000 fewlabel \
    && install -d -o fewlabel /data /cache /artifacts

USER fewlabel
WORKDIR /home/fewlabel
CMD ["fewlabel", "--help"]
