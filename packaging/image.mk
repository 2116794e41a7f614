# SPDX-License-Identifier: GPL-2.0-only
# `make image` leaves the Kubernetes image in build/paddock-image.tar. It needs no registry and no container tool.
# `make manifest` leaves what installs it in build/paddock-kubernetes.yaml.

IMAGE ?= localhost/paddock:$(VERSION)
IMAGE_BUILD := $(BUILD)/image
IMAGE_ROOT := $(IMAGE_BUILD)/root
IMAGE_PROGRAMS := $(IMAGE_BUILD)/paddock $(IMAGE_BUILD)/paddock-agent
BUSYBOX ?= $(if $(CROSS_COMPILE),$(IMAGE_BUILD)/busybox,/bin/busybox)

IMAGE_MAKE = $(MAKE) BUILD=$(IMAGE_BUILD) CPPFLAGS='-U_FORTIFY_SOURCE -D_FORTIFY_SOURCE=2' \
	CFLAGS='-O2 -Wno-error -fPIE -fstack-protector-strong -fstack-clash-protection'
IMAGE_LDFLAGS := -pie -s -Wl,-z,relro,-z,now,--disable-new-dtags

# Two processors' packages of it cannot both be installed.
$(IMAGE_BUILD)/busybox:
	rm -rf $@.package && mkdir -p $@.package
	cd $@.package && apt-get download busybox-static:$(PROCESSOR:x86=amd64) && dpkg-deb --extract *.deb .
	find $@.package -path '*/bin/busybox' -type f -exec cp {} $@ \;

# The programs are copied to nodes of any distribution, and libsystemd cannot be linked statically. So their libraries
# go with them, and once those are gathered they are linked again, to look for them where the installer puts them.
.PHONY: image manifest
image: $(BUSYBOX)
	rm -rf $(IMAGE_ROOT) $(IMAGE_PROGRAMS)
	+$(IMAGE_MAKE) $(IMAGE_BUILD)/paddock-agent
	packaging/kubernetes/gather-libraries $(CC) $(IMAGE_BUILD)/paddock-agent $(IMAGE_ROOT)/node/lib
	rm $(IMAGE_BUILD)/paddock-agent
	+on_node=/usr/local/lib/paddock/$$(ls $(IMAGE_ROOT)/node/lib) && \
		$(IMAGE_MAKE) LDFLAGS="$(IMAGE_LDFLAGS),-rpath=$$on_node,--dynamic-linker=$$on_node/ld.so" $(IMAGE_PROGRAMS)
	install $(IMAGE_PROGRAMS) $(IMAGE_ROOT)/node
	install -m 644 packaging/systemd/paddock.service packaging/oci/paddock.json \
		packaging/kubernetes/paddock-agent.service packaging/kubernetes/node-files.sh $(IMAGE_ROOT)/node
	install -D -t $(IMAGE_ROOT)/bin packaging/kubernetes/paddock-node packaging/kubernetes/paddock-install
	mkdir -p $(IMAGE_ROOT)/usr/local/lib && ln -s /node/lib $(IMAGE_ROOT)/usr/local/lib/paddock
	packaging/kubernetes/pack-image $(IMAGE) $(IMAGE_ROOT) $(BUSYBOX) paddock-node follow >$(IMAGE_BUILD)/image.tar
	mv $(IMAGE_BUILD)/image.tar $(BUILD)/paddock-image.tar
	rm -rf $(IMAGE_ROOT)

manifest:
	@mkdir -p $(BUILD)
	jq --raw-output --from-file packaging/kubernetes/definitions.jq policies/boundary.schema.json >$(BUILD)/manifest.new
	sed 's,localhost/paddock:.*,$(IMAGE),' packaging/kubernetes/agent.yaml >>$(BUILD)/manifest.new
	mv $(BUILD)/manifest.new $(BUILD)/paddock-kubernetes.yaml
