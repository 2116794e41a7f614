// SPDX-License-Identifier: GPL-2.0-only
#include "policy-compiler/language/file_systems.h"

#include <linux/magic.h>
#include <stddef.h>
#include <string.h>

/* A plain number is one that the headers of Linux 6.1 do not export. */
const struct pd_file_system pd_file_systems[] = {
        {"9p", V9FS_MAGIC},
        {"afs", AFS_FS_MAGIC},
        {"autofs", AUTOFS_SUPER_MAGIC},
        {"bcachefs", 0xca451a4e},
        {"binfmt_misc", BINFMTFS_MAGIC},
        {"bpf", BPF_FS_MAGIC},
        {"btrfs", BTRFS_SUPER_MAGIC},
        {"ceph", CEPH_SUPER_MAGIC},
        {"cgroup", CGROUP_SUPER_MAGIC},
        {"cgroup2", CGROUP2_SUPER_MAGIC},
        {"cifs", CIFS_SUPER_MAGIC},
        {"configfs", 0x62656570},
        {"debugfs", DEBUGFS_MAGIC},
        {"devpts", DEVPTS_SUPER_MAGIC},
        {"devtmpfs", TMPFS_MAGIC},
        {"ecryptfs", ECRYPTFS_SUPER_MAGIC},
        {"efivarfs", EFIVARFS_MAGIC},
        {"erofs", EROFS_SUPER_MAGIC_V1},
        {"exfat", EXFAT_SUPER_MAGIC},
        {"ext2", EXT2_SUPER_MAGIC},
        {"ext3", EXT3_SUPER_MAGIC},
        {"ext4", EXT4_SUPER_MAGIC},
        {"f2fs", F2FS_SUPER_MAGIC},
        {"fuse", FUSE_SUPER_MAGIC},
        {"fuseblk", FUSE_SUPER_MAGIC},
        {"fusectl", 0x65735543},
        {"hugetlbfs", HUGETLBFS_MAGIC},
        {"iso9660", ISOFS_SUPER_MAGIC},
        {"mqueue", 0x19800202},
        {"nfs", NFS_SUPER_MAGIC},
        {"nfs4", NFS_SUPER_MAGIC},
        {"nfsd", 0x6e667364},
        {"nsfs", NSFS_MAGIC},
        {"overlay", OVERLAYFS_SUPER_MAGIC},
        {"proc", PROC_SUPER_MAGIC},
        {"pstore", PSTOREFS_MAGIC},
        {"ramfs", RAMFS_MAGIC},
        {"resctrl", RDTGROUP_SUPER_MAGIC},
        {"rpc_pipefs", 0x67596969},
        {"securityfs", SECURITYFS_MAGIC},
        {"selinuxfs", SELINUX_MAGIC},
        {"smb3", CIFS_SUPER_MAGIC},
        {"squashfs", SQUASHFS_MAGIC},
        {"sysfs", SYSFS_MAGIC},
        {"tmpfs", TMPFS_MAGIC},
        {"tracefs", TRACEFS_MAGIC},
        {"udf", UDF_SUPER_MAGIC},
        {"vfat", MSDOS_SUPER_MAGIC},
        {"virtiofs", FUSE_SUPER_MAGIC},
        {"xfs", XFS_SUPER_MAGIC},
        {"zfs", 0x2fc12fc1},
        {NULL, 0},
};

uint32_t pd_file_system_magic(const char *type)
{
	/* FUSE adds its server's name: `fuse.sshfs`. */
	size_t length = strcspn(type, ".");

	for (const struct pd_file_system *known = pd_file_systems; known->name; known++)
		if (!strncasecmp(type, known->name, length) && !known->name[length])
			return known->magic;
	return 0;
}
