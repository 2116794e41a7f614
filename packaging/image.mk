# SPDX-License-Identifier: GPL-2.0-only
# `make image` leaves the DaemonSet's image in build/paddock-image.tar. It needs no registry and no container tool.

IMAGE ?= localhost/paddock:$(VERSION)
BUSYBOX ?= /bin/busybox
IMAGE_BUILD := $(BUILD)/image
IMAGE_ROOT := $(IMAGE_BUILD)/root

# The program is static, since it is copied to nodes of any distribution.
.PHONY: image
image:
	$(MAKE) BUILD=$(IMAGE_BUILD) PKG_CONFIG='$(PKG_CONFIG) --static' CPPFLAGS='-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2' \
		CFLAGS='-O2 -Wno-error -fPIE -fstack-protector-strong -fstack-clash-protection -fcf-protection' \
		LDFLAGS='-static-pie -s -Wl,-z,relro,-z,now' all
	rm -rf $(IMAGE_ROOT)
	install -D $(IMAGE_BUILD)/paddock $(IMAGE_ROOT)/node/paddock
	install -m 644 packaging/systemd/paddock.service packaging/oci/paddock.json $(IMAGE_ROOT)/node
	install -D packaging/kubernetes/paddock-node $(IMAGE_ROOT)/bin/paddock-node
	packaging/kubernetes/pack-image $(IMAGE) $(IMAGE_ROOT) $(BUSYBOX) paddock-node follow >$(IMAGE_BUILD)/image.tar
	mv $(IMAGE_BUILD)/image.tar $(BUILD)/paddock-image.tar
	rm -rf $(IMAGE_ROOT)
