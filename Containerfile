# The image of `nodespec run --in-cluster`, the Helm chart and the Sonobuoy plugin:
#   podman build --tag registry.example.com/nodespec:1 .
# It runs as any user but root, on a read-only root with a volume at /tmp. lab/build/runner.py builds its equivalent.
ARG BASE=docker.io/library/debian:trixie-slim

FROM ${BASE} AS python
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates python3 \
    && rm -rf /var/lib/apt/lists/*

FROM python AS build
RUN apt-get update && apt-get install --yes --no-install-recommends python3-pip
COPY . /src
RUN python3 -m pip install --no-cache-dir --no-compile --target /opt/nodespec --constraint /src/requirements.txt /src \
    && python3 -m compileall -q --invalidation-mode unchecked-hash /opt/nodespec

FROM python
COPY --from=build /opt/nodespec /opt/nodespec
ENV PYTHONPATH=/opt/nodespec PYTHONUNBUFFERED=1 HOME=/tmp
USER 65532:65532
WORKDIR /tmp
ENTRYPOINT ["python3", "-P", "-m", "nodespec"]
