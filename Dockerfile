FROM rust:1.95-slim-bookworm AS build
WORKDIR /src
COPY . .
RUN cargo install --locked --profile dist --path . --root /out

FROM debian:bookworm-slim
RUN apt-get update \
    && apt-get install -y --no-install-recommends ca-certificates openssh-client \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --create-home --uid 1000 toolcrib
COPY --from=build /out/bin/toolcrib /usr/local/bin/
USER 1000
WORKDIR /home/toolcrib
# Compiles the bundled plugins into the image's cache.
RUN toolcrib check >/dev/null
EXPOSE 8765
ENTRYPOINT ["toolcrib"]
CMD ["serve", "--http", "0.0.0.0:8765"]
