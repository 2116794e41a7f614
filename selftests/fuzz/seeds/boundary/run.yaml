version: 1
boundary: a
mode: audit
default: allow
run:
  user: dynamic
  workdir: write
  environment: [PATH, TZ=UTC]
  credentials: [{name: token, command: mint, ttl: 5m, revoke: end}]
  limits: {cpu: 50%, memory: 512MiB, processes: 128, io: 50M/s, storage: 1.5G, time: 10m}
---
version: 1
boundary: b
