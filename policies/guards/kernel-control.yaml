# SPDX-License-Identifier: GPL-2.0-only
# Settings that make the kernel run a program as the host's root, or that change the machine for everyone.
version: 1
deny:
  write:
    - fs proc /{sys/**,sysrq-trigger,irq/**,bus/**,acpi/**,scsi/**,mtrr}
    - fs sysfs
    - fs configfs
    - fs efivarfs
    - fs binfmt_misc
    - /proc/{sys/**,sysrq-trigger}
    - /sys/{block,bus,class,dev,devices,firmware,module,power}/**
    - /sys/kernel/{config/**,mm/**,uevent_helper}
  kernel: [module, kexec]
