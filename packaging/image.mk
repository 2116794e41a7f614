# SPDX-License-Identifier: GPL-2.0-only
# `make image` leaves the DaemonSet's image in build/paddock-image.tar. It needs no registry and no container tool.

IMAGE ?= localhost/paddock:$(VERSION)
BUSYBOX ?= /bin/busybox
IMAGE_BUILD := $(BUILD)/image
IMAGE_ROOT := $(IMAGE_BUILD)/root

IMAGE_MAKE = $(MAKE) BUILD=$(IMAGE_BUILD) CPPFLAGS='-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2' \
	CFLAGS='-O2 -Wno-error -fPIE -fstack-protector-strong -fstack-clash-protection'
IMAGE_LDFLAGS := -pie -s -Wl,-z,relro,-z,now,--disable-new-dtags

# The program is copied to nodes of any distribution, and libsystemd cannot be linked statically. So its libraries
# go with it, and once they are gathered it is linked again, to look for them where paddock-node puts them.
.PHONY: image
image:
	$(if $(CROSS_COMPILE),$(error the image takes this machine's libraries, so it cannot be cross-built))
	rm -rf $(IMAGE_ROOT) $(IMAGE_BUILD)/paddock
	+$(IMAGE_MAKE) all
	packaging/kubernetes/gather-libraries $(IMAGE_BUILD)/paddock $(IMAGE_ROOT)/node/lib
	rm $(IMAGE_BUILD)/paddock
	+on_node=/usr/local/lib/paddock/$$(ls $(IMAGE_ROOT)/node/lib) && \
		$(IMAGE_MAKE) LDFLAGS="$(IMAGE_LDFLAGS),-rpath=$$on_node,--dynamic-linker=$$on_node/ld.so" all
	install -D $(IMAGE_BUILD)/paddock $(IMAGE_ROOT)/node/paddock
	install -m 644 packaging/systemd/paddock.service packaging/oci/paddock.json $(IMAGE_ROOT)/node
	install -D packaging/kubernetes/paddock-node $(IMAGE_ROOT)/bin/paddock-node
	packaging/kubernetes/pack-image $(IMAGE) $(IMAGE_ROOT) $(BUSYBOX) paddock-node follow >$(IMAGE_BUILD)/image.tar
	mv $(IMAGE_BUILD)/image.tar $(BUILD)/paddock-image.tar
	rm -rf $(IMAGE_ROOT)
