# SPDX-License-Identifier: GPL-2.0
# The work is done in scripts/ and tests/; Documentation/development.md describes it.

ifneq ($(words $(CURDIR)),1)
$(error '$(CURDIR)' has a space in its path, which the kernel's build cannot handle)
endif

BUILD ?= build
export BUILD

force := $(if $(filter 1,$(FORCE)),--force)

.NOTPARALLEL:
.PHONY: all kernel selftests perf demo test test-i915 test-xe test-all bench check check-gpu
.PHONY: tree export mail dist install clean help sources guest-sees gpu-present

all: kernel selftests perf ## Build the kernel, the selftests and build/perf

kernel selftests perf: sources
	@scripts/build $@

demo: guest-sees kernel perf ## Record two processes on a simulated GPU, in a guest
	@scripts/setup vm
	@scripts/demo

test: ## Run the tests; SUITE=name runs one suite, ONLY=word picks tests, RECORDINGS=folder reads real files
	@tests/run $(SUITE) $(if $(ONLY),-k '$(ONLY)')

test-i915: ## Test i915's OA PMU on a mock device; builds a second kernel
	@tests/run i915

test-xe: ## Test xe's OA PMUs on a mock device; builds a second kernel
	@tests/run xe

test-all: ## Run every suite, the slow ones too; takes hours
	@tests/run --all

bench: ## Measure the record against its rivals, and perf against the unpatched one
	@bench/run $(BENCH)

check: ## Run the static checks; CHECK=name runs one of tests/static/
	@tests/run --checks $(CHECK)

check-gpu: gpu-present selftests perf ## Check this machine's Intel GPUs, and print a report for a mail
	@scripts/setup gpu
	@wsim=$$(scripts/lib/tool gem_wsim) && $(if $(filter 0,$(shell id -u)),,sudo) \
		env BUILD='$(BUILD)' GEM_WSIM="$$wsim" scripts/check-gpu

tree: ## Apply the patches to the git tree build/linux
	@scripts/setup tree
	@scripts/tree $(force)

export: ## Write the commits of build/linux back as patches
	@scripts/export $(force)

mail: ## Write the series as mails into build/mail; sends nothing
	@scripts/setup tree mail
	@scripts/mail

dist: ## Write a release tarball into build/
	@scripts/dist

install: ## Install perf, its scripts and its man pages into PREFIX
	@scripts/install

clean: ## Remove what was built; the kernel trees and the cache stay
	@scripts/clean

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9-]+:.*## / { printf "make %-9s %s\n", $$1, $$2 }' Makefile

gpu-present:
	@scripts/check-gpu --list >/dev/null

guest-sees:
	@scripts/lib/guest-sees

sources:
	@scripts/setup tree build
	@scripts/tree --keep-work
