# The full image has the compiler that SQLite's module needs where no prebuilt one fits.
FROM node:24-bookworm AS build
WORKDIR /opt/errand
COPY . .
RUN npm ci --include=dev --no-audit --no-fund && npm prune --omit=dev --ignore-scripts

FROM node:24-bookworm-slim
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git tini \
  && rm -rf /var/lib/apt/lists/*
WORKDIR /opt/errand
COPY --from=build /opt/errand/node_modules node_modules
COPY --from=build /opt/errand/dist dist
COPY package.json LICENSE ./
COPY builtin builtin
COPY config/errand.example.yaml config/
RUN ln -s /opt/errand/dist/cli/main.js /usr/local/bin/errand

USER node
RUN mkdir -m 700 /home/node/.errand
WORKDIR /home/node/.errand
# A new volume starts with this config. A published port does not reach the container's own loopback.
RUN umask 077 \
  && sed 's/host: 127.0.0.1, port/host: 0.0.0.0, port/' /opt/errand/config/errand.example.yaml > errand.yaml
VOLUME /home/node/.errand
EXPOSE 7450
ENTRYPOINT ["tini", "--", "errand"]
CMD ["start"]
