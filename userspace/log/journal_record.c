// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/log/journal_record.h"

#include "userspace/loader/events.h"
#include "userspace/output/output.h"

#include <openssl/crypto.h>
#include <string.h>
#include <systemd/sd-journal.h>

/* The pinned layout never moves, so a later build can read these too. */
#define NUMBERS_SIZE offsetof(struct pd_event, comm)

struct packed_event {
	unsigned char numbers[NUMBERS_SIZE];
	char object[PD_OBJECT_TEXT];
};

char *pd_journal_record(const struct pd_event *event)
{
	size_t size = NUMBERS_SIZE + event->text_length;
	char *digits = pd_alloc(2 * size + 1, 1);
	struct packed_event packed;

	memcpy(packed.numbers, event, NUMBERS_SIZE);
	memcpy(packed.object, event->text + event->text_start, event->text_length);
	OPENSSL_buf2hexstr_ex(digits, 2 * size + 1, NULL, (const unsigned char *)&packed, size, '\0');
	return digits;
}

static bool unpack(const char *digits, struct pd_event *event)
{
	struct packed_event packed;
	size_t size;

	if (!OPENSSL_hexstr2buf_ex((unsigned char *)&packed, sizeof(packed), &size, digits, '\0') ||
	    size < NUMBERS_SIZE)
		return false;
	*event = (struct pd_event){0};
	memcpy(event, packed.numbers, NUMBERS_SIZE);
	event->text_start = event->inner_length = 0;
	event->text_length = size - NUMBERS_SIZE;
	memcpy(event->text, packed.object, event->text_length);
	pd_event_terminate(event);
	return true;
}

/* To be freed, or NULL. */
static char *field_of(sd_journal *journal, const char *name)
{
	size_t size, start = strlen(name) + 1;
	const void *field;

	if (sd_journal_get_data(journal, name, &field, &size) < 0)
		return NULL;
	return pd_strndup((const char *)field + start, size - start);
}

/* Any workload can write to the journal, but only journald sets the fields that start with an underscore. */
static int add_matches(sd_journal *journal, const char *boundary)
{
	sd_id128_t boot = {0};
	int result = sd_id128_get_boot(&boot);
	AUTO_FREE char *this_boot = pd_format("_BOOT_ID=" SD_ID128_FORMAT_STR, SD_ID128_FORMAT_VAL(boot));
	AUTO_FREE char *named = pd_format("PADDOCK_BOUNDARY=%s", boundary);
	const char *const matches[] = {this_boot, named, "_UID=0", "_SYSTEMD_UNIT=paddock-log.service"};

	for (size_t i = 0; result >= 0 && i < ARRAY_SIZE(matches); i++)
		result = sd_journal_add_match(journal, matches[i], strlen(matches[i]));
	return result;
}

int pd_journal_visit(const char *boundary, pd_journal_visitor *visit, void *context)
{
	CLEANUP(sd_journal_closep) sd_journal *journal = NULL;
	int result = sd_journal_open(&journal, SD_JOURNAL_LOCAL_ONLY | SD_JOURNAL_SYSTEM);

	if (result >= 0)
		result = add_matches(journal, boundary);
	if (result >= 0)
		result = sd_journal_seek_tail(journal);
	while (result >= 0 && (result = sd_journal_previous(journal)) > 0) {
		AUTO_FREE char *digits = field_of(journal, PD_JOURNAL_RECORD),
		               *pid = field_of(journal, "_PID");
		struct pd_event event;

		if (digits && pid && unpack(digits, &event))
			visit(context, &event, strtoul(pid, NULL, 10));
	}
	return result < 0 ? pd_failed(result, "cannot read the journal") : 0;
}
