// SPDX-License-Identifier: GPL-2.0-only
/* The times that `log --since` takes. */
#include "userspace/log/since.h"

#include <time.h>

#include "kselftest_harness.h"

/* 2026-03-29 12:00 UTC. Central Europe moved its clocks from UTC+1 to UTC+2 that night. */
#define NOW 1774785600000LL
#define MINUTE 60000LL
#define HOUR (60 * MINUTE)

TEST(each_form_gives_its_moment)
{
	static const struct {
		const char *text;
		int64_t ago;
	} forms[] = {
	        {"now", 0},
	        {"10m", 10 * MINUTE},
	        {" -10min ", 10 * MINUTE},
	        {"2h ago", 2 * HOUR},
	        {"1 hour 30 minutes ago", 90 * MINUTE},
	        {"1d12h", 36 * HOUR},
	        {"999999999 weeks", NOW},
	        {"today", 13 * HOUR},
	        {"Yesterday", 37 * HOUR},
	        {"yesterday 23:00", 14 * HOUR},
	        {"13:30", 30 * MINUTE},
	        {"2026-03-29", 13 * HOUR},
	        {"2026-03-29 9:00", 5 * HOUR},
	        {"2026-03-29 11:00 UTC", HOUR},
	        {"2026-03-29T11:59:59.250Z", 750},
	        {"2026-03-29T06:00:00-05:00", HOUR},
	        {"2026-03-29 13:00:00.000000001 +0200", HOUR},
	};

	setenv("TZ", "CET-1CEST,M3.5.0,M10.5.0/3", 1);
	tzset();
	for (size_t i = 0; i < ARRAY_SIZE(forms); i++) {
		int64_t since = -1;

		EXPECT_TRUE(pd_since_parse(forms[i].text, NOW, &since) && NOW - since == forms[i].ago)
		TH_LOG("%s: %lld", forms[i].text, NOW - since);
	}
}

TEST(nothing_else_is_guessed_at)
{
	static const char *const texts[] = {"",
	                                    " ",
	                                    "10",
	                                    "m",
	                                    "ago",
	                                    "1M",
	                                    "1 month",
	                                    "1.5h",
	                                    "10ms",
	                                    "10m later",
	                                    "99999999999999999999s",
	                                    "2026",
	                                    "2026-02-30",
	                                    "2026-13-01",
	                                    "29/03/2026",
	                                    "26-03-29",
	                                    "25:00",
	                                    "2026-03-29T",
	                                    "2026-03-29 12",
	                                    "12:00 CEST",
	                                    "12:00Zulu",
	                                    "todays",
	                                    "tomorrow"};
	int64_t since;

	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		EXPECT_FALSE(pd_since_parse(texts[i], NOW, &since))
		TH_LOG("%s", texts[i]);
	}
}

TEST_HARNESS_MAIN
