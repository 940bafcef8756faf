# The operator's image, from which workloads' pods also copy the probe.
#   podman build -t muster .
FROM docker.io/library/debian:12 AS build
WORKDIR /src
COPY scripts scripts
RUN scripts/install-packages build
COPY . .
RUN cmake --preset default -DMUSTER_TESTS=OFF \
 && cmake --build --preset default --target muster \
 && cmake --install build --strip --prefix /staged

FROM docker.io/library/debian:12-slim
RUN --mount=type=bind,source=scripts,target=/scripts /scripts/install-packages image && rm -rf /var/lib/apt/lists
COPY --from=build /staged /usr/local
USER 65532:65532
ENTRYPOINT ["/usr/local/bin/muster"]
