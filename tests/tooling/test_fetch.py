# SPDX-License-Identifier: GPL-2.0
"""scripts/lib/fetch, against folders that stand in for kernel.org and a Debian mirror."""

import shutil
from pathlib import Path

from sandbox import Sandbox, sha256, write

FETCH = ("scripts/lib/fetch", "linux")


class Fetch(Sandbox):
    def fetched(self, name="linux"):
        return Path(self.succeeds("scripts/lib/fetch", name).stdout.strip())

    def pin(self, *fields):
        write(self.root / "scripts/sources.conf", " ".join(fields) + "\n")


class Url(Fetch):
    def leave_part(self, data):
        self.downloads.mkdir(parents=True)
        (self.downloads / f"{self.tarball.name}.part").write_bytes(data)

    def test_cache_needs_no_source(self):
        first = self.fetched()
        self.tarball.unlink()
        self.assertEqual(self.fetched(), first)

    def test_damaged_cache_is_replaced(self):
        self.fetched().write_text("damaged")
        self.assertEqual(sha256(self.fetched()), sha256(self.tarball))

    def test_wrong_sum(self):
        self.fails("does not have the SHA-256", "scripts/tree", LINUX_SHA256="0" * 64)
        self.assertEqual(list(self.downloads.glob("linux*")), [])
        self.assertFalse(self.tree.exists())

    def test_no_sum(self):
        self.fails("needs LINUX_SHA256", *FETCH, LINUX_SHA256="")

    def test_resume(self):
        whole = self.tarball.read_bytes()
        self.leave_part(whole[:100])
        # Only a download that skips the first bytes can come out right.
        self.tarball.write_bytes(bytes(100) + whole[100:])
        self.assertEqual(self.fetched().read_bytes(), whole)

    def test_damaged_part_starts_again(self):
        self.leave_part(bytes(100))
        self.assertEqual(sha256(self.fetched()), sha256(self.tarball))


class KernelOrg(Fetch):
    def serve(self, checksum):
        del self.env["LINUX_URL"]
        self.pin("linux", "7.3.8", "7.3.", "sid", "unused", "unused")
        write(self.top / "org/v7.x/sha256sums.asc", f"{checksum}  {self.tarball.name}\n")
        shutil.copy(self.tarball, self.top / "org/v7.x")

    def test_listed_sum(self):
        self.serve(sha256(self.tarball))
        self.assertEqual(sha256(self.fetched()), sha256(self.tarball))

    def test_wrong_sum(self):
        self.serve("0" * 64)
        self.fails("does not have the SHA-256", *FETCH)


class Debian(Fetch):
    def setUp(self):
        if not shutil.which("apt-get"):
            self.skipTest("this machine has no apt")
        super().setUp()
        self.mirror = self.top / "mirror"
        write(self.top / "os-release", "ID=debian\n")
        del self.env["LINUX_URL"]
        self.env.update(DEBIAN_MIRROR=f"copy:{self.mirror}",
                        DEBIAN_KEYRING=str(self.top / "keyring.gpg"))

        sources = ""
        for version in "7.3.8", "7.3.9", "7.3.10", "7.4.1":
            file = self.source(version)
            write(file, version)
            sources += (f"Package: linux\nBinary: linux\nVersion: {version}-1\nDirectory: pool\n"
                        f"Checksums-Sha256:\n {sha256(file)} {len(version)} {file.name}\n"
                        f" {'0' * 64} 1 linux_{version}-1.debian.tar.xz\n\n")
        write(self.mirror / "dists/sid/main/source/Sources", sources)
        self.pin("linux", "7.3.8", "7.3.", "sid", "pool/linux_7.3.8.orig.tar.xz",
                 sha256(self.source("7.3.8")))

    def source(self, version):
        return self.mirror / f"pool/linux_{version}.orig.tar.xz"

    def sign(self, index="main/source/Sources"):
        suite, home = self.mirror / "dists/sid", self.top / "gnupg"
        home.mkdir(0o700)
        gpg = ("gpg", "--homedir", home, "--batch", "--passphrase", "")
        self.addCleanup(self.call, "gpgconf", "--homedir", home, "--kill", "gpg-agent")
        self.succeeds(*gpg, "--quick-generate-key", "mirror@example.invalid", "ed25519")
        self.succeeds(*gpg, "--output", self.top / "keyring.gpg", "--export")
        self.succeeds(*gpg, "--output", suite / "InRelease", "--clearsign", stdin=(
            "Suite: sid\nDate: Thu, 01 Jan 2015 00:00:00 UTC\nSHA256:\n"
            f" {sha256(suite / index)} {(suite / index).stat().st_size} {index}\n"))

    def test_recorded_version_comes_first(self):
        self.assertEqual(self.fetched().read_text(), "7.3.8")

    def test_wrong_sum_is_no_reason_to_fall_back(self):
        write(self.source("7.3.8"), "damaged")
        self.fails("does not have the SHA-256", *FETCH)

    def test_fallback_to_the_newest_of_the_series(self):
        self.sign()
        self.source("7.3.8").unlink()
        self.assertIn("using linux_7.3.10.orig.tar.xz", self.succeeds(*FETCH).stderr)
        shutil.rmtree(self.mirror)
        self.assertEqual(self.fetched().read_text(), "7.3.10")

    def test_fallback_for_a_binary_package(self):
        deb, index = self.mirror / "pool/tool_1.2-1_all.deb", "main/binary-all/Packages"
        write(deb, "newer")
        write(self.mirror / "dists/sid" / index,
              "Package: tool\nVersion: 1.2-1\nArchitecture: all\nDescription: A tool\n"
              f"Filename: pool/{deb.name}\nSize: 5\nSHA256: {sha256(deb)}\n")
        self.sign(index)
        self.pin("tool", "1.1-1", "1.", "sid", "pool/tool_1.1-1_all.deb", "0" * 64)
        self.assertEqual(self.fetched("tool").read_text(), "newer")

    def test_a_release_that_must_be_exact_has_no_fallback(self):
        self.sign()
        self.pin("linux-7.3.1", "7.3.1", "-", "sid", "pool/linux_7.3.1.orig.tar.xz", "0" * 64)
        self.fails("has left Debian's archive", "scripts/lib/fetch", "linux-7.3.1")

    def test_fallback_is_verified(self):
        self.sign()
        self.source("7.3.8").unlink()
        write(self.source("7.3.10"), "damaged")
        self.fails("does not have the SHA-256", *FETCH)

    def test_fallback_needs_a_known_signature(self):
        self.sign()
        self.source("7.3.8").unlink()
        write(self.top / "keyring.gpg", "")
        self.fails("cannot read or verify", *FETCH)
