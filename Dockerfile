# The output is plain JavaScript, so one native build serves every target platform.
FROM --platform=$BUILDPLATFORM node:24-slim AS build
WORKDIR /app
# Without these entries, some container runtimes ignore the group in USER and run the server with group 0.
RUN echo 'dnsguard:x:65532:65532::/nonexistent:/usr/sbin/nologin' >> /etc/passwd && echo 'dnsguard:x:65532:' >> /etc/group
COPY package.json package-lock.json .npmrc ./
RUN npm ci --ignore-scripts
COPY . .
RUN npm run bundle

FROM node:24-slim
WORKDIR /app
ENV NODE_ENV=production
# By default the heap may take only half of the container's memory limit.
ENV NODE_OPTIONS=--max-old-space-size-percentage=75
# Otherwise each of V8's threads keeps memory that it has freed.
ENV MALLOC_ARENA_MAX=1
COPY --from=build /etc/passwd /etc/group /etc/
COPY package.json LICENSE ./
COPY policies policies
COPY --from=build /app/bundle dist
# A number, so that the kubelet can verify runAsNonRoot.
USER 65532:65532
EXPOSE 8443 8080
# Under the chart's memory limit, V8 would keep a young generation of 1 MiB, and collect it every few reviews.
ENTRYPOINT ["node", "--enable-source-maps", "--min-semi-space-size=4", "--max-semi-space-size=16", "/app/dist/cli/main.js"]
CMD ["serve"]
