// SPDX-License-Identifier: GPL-2.0-only
/* File system types by the number in their superblock, which is all that a hook can compare cheaply. */
#include "policy-compiler/language/words.h"

#include <string.h>

const struct pd_file_system pd_file_systems[] = {{"9p", 0x01021997},
                                                 {"afs", 0x6b414653},
                                                 {"autofs", 0x0187},
                                                 {"bcachefs", 0xca451a4e},
                                                 {"binfmt_misc", 0x42494e4d},
                                                 {"bpf", 0xcafe4a11},
                                                 {"btrfs", 0x9123683e},
                                                 {"ceph", 0x00c36400},
                                                 {"cgroup", 0x0027e0eb},
                                                 {"cgroup2", 0x63677270},
                                                 {"cifs", 0xff534d42},
                                                 {"configfs", 0x62656570},
                                                 {"debugfs", 0x64626720},
                                                 {"devpts", 0x1cd1},
                                                 {"devtmpfs", 0x01021994},
                                                 {"ecryptfs", 0xf15f},
                                                 {"efivarfs", 0xde5e81e4},
                                                 {"erofs", 0xe0f5e1e2},
                                                 {"exfat", 0x2011bab0},
                                                 {"ext2", 0xef53},
                                                 {"ext3", 0xef53},
                                                 {"ext4", 0xef53},
                                                 {"f2fs", 0xf2f52010},
                                                 {"fuse", 0x65735546},
                                                 {"fuseblk", 0x65735546},
                                                 {"fusectl", 0x65735543},
                                                 {"hugetlbfs", 0x958458f6},
                                                 {"iso9660", 0x9660},
                                                 {"mqueue", 0x19800202},
                                                 {"nfs", 0x6969},
                                                 {"nfs4", 0x6969},
                                                 {"nfsd", 0x6e667364},
                                                 {"nsfs", 0x6e736673},
                                                 {"overlay", 0x794c7630},
                                                 {"proc", 0x9fa0},
                                                 {"pstore", 0x6165676c},
                                                 {"ramfs", 0x858458f6},
                                                 {"resctrl", 0x07655821},
                                                 {"rpc_pipefs", 0x67596969},
                                                 {"securityfs", 0x73636673},
                                                 {"selinuxfs", 0xf97cff8c},
                                                 {"smb3", 0xff534d42},
                                                 {"squashfs", 0x73717368},
                                                 {"sysfs", 0x62656572},
                                                 {"tmpfs", 0x01021994},
                                                 {"tracefs", 0x74726163},
                                                 {"udf", 0x15013346},
                                                 {"vfat", 0x4d44},
                                                 {"virtiofs", 0x65735546},
                                                 {"xfs", 0x58465342},
                                                 {"zfs", 0x2fc12fc1},
                                                 {NULL, 0}};

uint32_t pd_file_system_magic(const char *type)
{
	/* FUSE adds its server's name: `fuse.sshfs`. */
	size_t length = strcspn(type, ".");

	for (const struct pd_file_system *known = pd_file_systems; known->name; known++)
		if (!strncasecmp(type, known->name, length) && !known->name[length])
			return known->magic;
	return 0;
}
