// SPDX-License-Identifier: GPL-2.0-only
#include "userspace/system/digest.h"

#include "userspace/output/output.h"

#include <openssl/evp.h>
#include <unistd.h>

static void require_digest(int success)
{
	if (!success)
		pd_fatal("libcrypto cannot compute SHA-256");
}

static EVP_MD_CTX *digest_begin(void)
{
	EVP_MD_CTX *context = EVP_MD_CTX_new();

	require_digest(context && EVP_DigestInit_ex(context, EVP_sha256(), NULL));
	return context;
}

static struct pd_digest digest_end(EVP_MD_CTX *context)
{
	unsigned char bytes[EVP_MAX_MD_SIZE];
	struct pd_digest digest;

	require_digest(EVP_DigestFinal_ex(context, bytes, NULL));
	EVP_MD_CTX_free(context);
	for (size_t i = 0; i < sizeof(digest.hex) / 2; i++)
		snprintf(digest.hex + 2 * i, 3, "%02x", bytes[i]);
	return digest;
}

struct pd_digest pd_digest_of(const void *bytes, size_t length)
{
	EVP_MD_CTX *context = digest_begin();

	require_digest(EVP_DigestUpdate(context, bytes, length));
	return digest_end(context);
}

int pd_digest_file(int fd, uint64_t length, struct pd_digest *digest)
{
	EVP_MD_CTX *context = digest_begin();
	char piece[65536];
	ssize_t got = 0;
	int result;

	while (length && (got = read(fd, piece, length < sizeof(piece) ? length : sizeof(piece))) > 0) {
		require_digest(EVP_DigestUpdate(context, piece, got));
		length -= got;
	}
	result = got < 0 ? -errno : 0;
	*digest = digest_end(context);
	return result;
}
