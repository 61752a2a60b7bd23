# Both binaries in one image. The Worker is deployed apart, by `./x deploy`.
FROM rust:1.95-bookworm AS build
WORKDIR /source
COPY . .
RUN --mount=type=cache,target=/usr/local/cargo/registry --mount=type=cache,target=/source/target \
    cargo build --locked --release -p hopline -p hopline-ingest \
    && install -D -t /out target/release/hopline target/release/hopline-ingest

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install --yes --no-install-recommends ca-certificates tzdata \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 10001 --user-group --home-dir /var/lib/hopline --shell /usr/sbin/nologin hopline \
    && install -d -o hopline -g hopline /var/lib/hopline
COPY --from=build /out/ /usr/local/bin/

# A number, so that Kubernetes can tell that it is not root.
USER 10001:10001
# The SQLite store is then /var/lib/hopline. HOPLINE_DATA would clash with a HOPLINE_DATABASE_URL.
ENV XDG_DATA_HOME=/var/lib HOPLINE_LISTEN=0.0.0.0:8080
EXPOSE 8080
CMD ["hopline", "serve"]
