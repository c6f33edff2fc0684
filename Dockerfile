# RUNTIME_IMAGE decides the release of Slurm's clients. docs/install.md has the choices, and the mounts.
ARG BUILD_IMAGE=rust:1.95-bookworm
ARG RUNTIME_IMAGE=debian:trixie-slim

FROM ${BUILD_IMAGE} AS build
WORKDIR /source
COPY . .
RUN binary=$(packaging/build-static) && install "$binary" /slurm-exporter

FROM ${RUNTIME_IMAGE}
USER 0
# An image that has Slurm's clients keeps them. Debian's munge makes a key, which no image should carry.
RUN if ! command -v squeue; then \
      apt-get update && \
      DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends slurm-client libnss-sss && \
      rm -rf /var/lib/apt/lists/* /etc/munge/munge.key; \
    fi
# Any --user can keep its state here. The files are readable by that user alone.
RUN install -d -m 1777 /var/lib/slurm-exporter
COPY --from=build /slurm-exporter /usr/local/bin/slurm-exporter
COPY packaging/container/health-check /usr/local/bin/slurm-exporter-health-check

# munge tells Slurm the uid, so it is nobody's, and not one that a person on the cluster may have.
USER 65534:65534
ENV SLURM_EXPORTER_WEB_LISTEN_ADDRESS=:9341 STATE_DIRECTORY=/var/lib/slurm-exporter
VOLUME /var/lib/slurm-exporter
EXPOSE 9341
HEALTHCHECK --interval=30s --timeout=5s CMD ["/usr/local/bin/slurm-exporter-health-check"]
ENTRYPOINT ["/usr/local/bin/slurm-exporter"]
