# SPDX-License-Identifier: GPL-2.0-only
# Destinations that no allow names. An allow with an address or a port lifts this for what it matches.
version: 1
deny:
  connect: [tcp, udp]
  # These send where `connect` never sees. An allow that names the kind lifts this.
  socket: [raw, packet, xdp, source-route, sctp, mptcp, ip-other, smc, rds, tipc, rxrpc, pppox, ib, vsock]
except:
  connect: '{tcp,udp} {127.0.0.0/8,::1}'
