// SPDX-License-Identifier: GPL-2.0-only
/*
 * Compares hooks.def with the kernel's prototypes. The verifier knows a hook's arguments only by position, so
 * a program may still load after two of them have changed places.
 */
#include <linux/bpf.h>
#include <linux/cgroup.h>
#include <linux/fs.h>
#include <linux/lsm_hooks.h>
#include <linux/mount.h>
#include <trace/events/cgroup.h>

#define UNREAD struct pd_unread *
struct pd_unread;

/* Each argument, with the name that the kernel gives it, becomes a function type that can be compared. */
#define DESCRIBE(hook, returned, count, first, second, third, fourth, fifth, ...) \
	struct hook { \
		char arguments[count]; \
		returned (*result)(void); \
		void (*at0)(first), (*at1)(second), (*at2)(third), (*at3)(fourth), (*at4)(fifth); \
	};

#define PART(name, part) (((struct hook_##name *)0)->part)
#define ARGUMENTS(name) sizeof(PART(name, arguments))
#define HAS_TYPE(value, type) __builtin_types_compatible_p(typeof(value), type)
/* Some arguments were `unsigned long` and are now `u64`, which is the same in a register. */
#define FITS_AT(name, part, type) \
	(__builtin_types_compatible_p(type, UNREAD) || HAS_TYPE(PART(name, part), void (*)(type)) || \
	 HAS_TYPE(PART(name, part), void (*)(const type)) || \
	 (__builtin_types_compatible_p(type, unsigned long) && HAS_TYPE(PART(name, part), void (*)(u64))))
#define FITS_FIVE(name, returned, first, second, third, fourth, fifth, ...) \
	(HAS_TYPE(PART(name, result), returned(*)(void)) && FITS_AT(name, at0, first) && \
	 FITS_AT(name, at1, second) && FITS_AT(name, at2, third) && FITS_AT(name, at3, fourth) && \
	 FITS_AT(name, at4, fifth))
#define FITS(name, ...) FITS_FIVE(name, __VA_ARGS__, UNREAD, UNREAD, UNREAD, UNREAD, UNREAD)
#define IS_VARIANT(name, returned, ...) \
	(ARGUMENTS(name) == COUNT_ARGS(__VA_ARGS__) && FITS(name, returned, __VA_ARGS__))
#define UNWRAP(...) __VA_ARGS__

/* Every hook starts out absent, with no arguments. The kernel's list then hides that in an inner scope. */
#define HOOK(name, ...) DESCRIBE(hook_##name, void, 0, void, void, void, void, void)
#define HOOK_IF_PRESENT HOOK
#define HOOK_VARIANTS HOOK
#define TRACED(name, ...)
#include "bpf-lsm/kbuild/hooks.def"
#undef HOOK
#undef HOOK_IF_PRESENT
#undef HOOK_VARIANTS
#undef TRACED

#define DIFFERS(name) "hook " #name " differs from bpf-lsm/kbuild/hooks.def"
#define HOOK_IF_PRESENT(name, ...) static_assert(!ARGUMENTS(name) || FITS(name, __VA_ARGS__), DIFFERS(name));
#define HOOK(name, ...) \
	static_assert(ARGUMENTS(name), "hook " #name " is missing"); \
	HOOK_IF_PRESENT(name, __VA_ARGS__)
#define HOOK_VARIANTS(name, returned, one, other) \
	static_assert(IS_VARIANT(name, returned, UNWRAP one) || IS_VARIANT(name, returned, UNWRAP other), \
	              DIFFERS(name));
#define TRACED(name, returned, ...) \
	static_assert(HAS_TYPE(traced_##name, returned(__VA_ARGS__)), DIFFERS(name));

#define traced_mnt_want_write mnt_want_write
#define traced_mnt_want_write_file mnt_want_write_file
#define traced_cgroup_rmdir trace_cgroup_rmdir
/* These two are private to ipc/mqueue.c, but must have the types of the callbacks that they serve as. */
#define traced_mqueue_evict_inode (*((struct super_operations *)0)->evict_inode)
int traced_mqueue_create_attr(struct dentry *dentry, umode_t mode, void *attributes);
static_assert(HAS_TYPE(vfs_mkobj, int(struct dentry *, umode_t, typeof(&traced_mqueue_create_attr), void *)),
              DIFFERS(mqueue_create_attr));

static inline void pd_compare_hooks(void)
{
#define LSM_HOOK(returned, fallback, name, ...) \
	DESCRIBE(hook_##name, returned, COUNT_ARGS(__VA_ARGS__), __VA_ARGS__, void, void, void, void)
#include <linux/lsm_hook_defs.h>

#include "bpf-lsm/kbuild/hooks.def"
}
