version: 1
boundary: baseline
select: {containers: all}
default: allow
