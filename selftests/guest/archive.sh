# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian's archives, through an apt configuration of our own in the cache. So guests can have the packages of
# a release that this machine does not run, and its own sources stay as they are.

GUEST=$(dirname "$(realpath "${BASH_SOURCE[0]}")")
# shellcheck source=selftests/guest/cache.sh
. "$GUEST/cache.sh"

# This machine's apt verified it when installing it, and it has the keys of the neighbouring releases.
KEYRING=/usr/share/keyrings/debian-archive-keyring.gpg

# That of the packages that apt sees. Set it before use_archive.
ARCHITECTURE=amd64

# codename RELEASE
codename() {
	case $1 in
	12) echo bookworm ;;
	13) echo trixie ;;
	*) die "no Debian '$1': choose 12 or 13" ;;
	esac
}

# mirror LABEL: where this machine gets the archive with that label.
mirror() {
	# shellcheck disable=SC2016 # apt expands this
	apt-get indextargets --format '$(REPO_URI)' 'Identifier: Packages' 'Origin: Debian' "Label: $1" | sed -n 1p
}

# sources RELEASE
sources() {
	local name main security
	name=$(codename "$1")
	main=$(mirror Debian)
	security=$(mirror Debian-Security)
	[[ $main ]] || die "apt knows no Debian archive: run 'apt-get update'"
	echo "deb [signed-by=$KEYRING] $main $name main"
	[[ $1 == 12 ]] || echo "deb [signed-by=$KEYRING] $main $name-backports main"
	[[ -z $security ]] || echo "deb [signed-by=$KEYRING] $security $name-security main"
}

# network_settings: this machine's proxies and the like, but nothing that would turn one of apt's checks off.
network_settings() {
	apt-config dump | sed -nE '/^Acquire::(https?::|Retries)/p'
}

# apt_configuration DIRECTORY
apt_configuration() {
	network_settings
	cat <<-END
		Dir::Etc::Main "/dev/null";
		Dir::Etc::Parts "$1/empty";
		Dir::Etc::Preferences "/dev/null";
		Dir::Etc::PreferencesParts "$1/empty";
		Dir::Etc::SourceList "$1/sources.list";
		Dir::Etc::SourceParts "$1/empty";
		Dir::State::Lists "$1/lists";
		Dir::State::status "/dev/null";
		Dir::Cache "$1";
		Acquire::Languages "none";
		APT::Architecture "$ARCHITECTURE";
		APT::Architectures "$ARCHITECTURE";
		APT::Sandbox::User "$(id -un)";
	END
}

# fetch_lists RELEASE
fetch_lists() {
	echo "Fetching Debian $1's package lists into $CACHE"
	mkdir -p empty lists/partial
	sources "$1" >sources.list
	apt_configuration "$PWD" >apt.conf
	APT_CONFIG=$PWD/apt.conf apt-get -qq --error-on=any update
	apt_configuration "${PWD%.new}" >apt.conf
}

# archive RELEASE: the directory of that release's lists. They are fetched again after this machine's own change.
archive() {
	local news
	news=$(find /var/lib/apt/lists -maxdepth 1 -name '*_Packages*' -printf '%f %s %T@\n' | sort | digest)
	cached "apt-$1-$ARCHITECTURE-$news" fetch_lists "$1"
}

# use_archive RELEASE: from here on, apt sees only that release.
use_archive() {
	unset APT_CONFIG
	APT_CONFIG=$(archive "$1")/apt.conf
	export APT_CONFIG
}

# depends PACKAGE PREFIX: the dependencies of PACKAGE's newest version whose names start with PREFIX.
depends() {
	apt-cache depends "$1" | awk -v prefix="$2" '/Depends:/ && index($2, prefix) == 1 { print $2 }'
}

# find_kernel NAME: sets `release` to what `uname -r` prints on that kernel, and uses the archive that has it,
# which is that of the Debian release `debian`.
find_kernel() {
	local version=${1//./\\.} images
	debian=$(awk -v name="$1" '!/^#/ && $1 == name "" { print $2 }' "$GUEST/kernels.list")
	[[ $1 != arm64 ]] || debian=12 ARCHITECTURE=arm64
	[[ $debian ]] || die "no kernel '$1': choose one of $("$GUEST/kernels.py")"
	use_archive "$debian"
	[[ $1 != newest && $1 != arm64 ]] || version='[0-9]+'
	# Asking apt at every boot would take too long.
	images=$(cached "$(basename "${APT_CONFIG%/*}")-images" sh -c 'apt-cache pkgnames linux-image- >names')
	release=$(sed -nE "s/^linux-image-(${version}[.+][^-]*(-[0-9]+)?-$ARCHITECTURE)\$/\1/p" "$images/names" | sort -V | tail -n 1)
	[[ $release ]] || die "Debian $debian's archive no longer has Linux $1: change $GUEST/kernels.list"
}
