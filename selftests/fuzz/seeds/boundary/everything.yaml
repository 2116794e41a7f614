version: 1
boundary: shop
threat: {adversary: code execution, assets: [keys, data]}
select:
  units: ['shop@*.service']
  cgroups: /tenants/*
  containers: annotation team=a*
  except: {units: shop@debug.service}
include: [set.yaml]
allow:
  execute: &programs [/bin/sh, $WORKDIR/**]
  read: ['/etc/shop/{a,b[0-9]}/**', fs proc /stat, /proc/self/status, memfd]
  write: owned /tmp/**
  device: [/dev/null ro, char 10-11:*]
  listen: [tcp 8080, unix @name*]
  accept: [boundary proxy 8080, 10.0.0.0/8]
  connect: [tcp 10.0.0.0/8 5432, 'udp fd00::/8 1-53', unix /run/*.sock, unix self]
  socket: netlink route
  signal: boundary db
  capability: CAP_CHOWN
  kernel: chroot
deny: {read: host /srv/**/.git/**}
audit: {execute: *programs}
waive:
  system-bus: a reason
  package-install: {reason: plug-ins, only: {write: /usr/local/**}}
expect:
  allowed: {read: /etc/shop/a/x, accept: 10.0.0.1 80}
  denied: {connect: tcp 192.0.2.1 443, write: host /etc/x as /y}
