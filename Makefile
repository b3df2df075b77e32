# Keep this file to what GNU Make 3.81 and BSD tools can do.

COMMIT := $(shell git describe --always --dirty --abbrev=12 --exclude '*' 2>/dev/null || echo unknown)
LDFLAGS := -s -w -X github.com/faultline/faultline/harness/cli.commit=$(COMMIT)
MUTANTS := go run ./harness/mutants -commit $(COMMIT)

KNOWN_BUGS := go run ./harness/knownbugs -commit $(COMMIT)

# A static program also runs in the nodes' containers, which hold nothing else.
export CGO_ENABLED := 0

ifdef MUTANT
PROGRAM := bin/faultline-$(MUTANT)
BUILD := $(MUTANTS) -o $(PROGRAM) build $(MUTANT)
else
PROGRAM := bin/faultline
BUILD := go build -ldflags '$(LDFLAGS)' -o $(PROGRAM) ./cmd/faultline
endif

# Commands that a run prints start with this, so that they work in a fresh clone.
FAULTLINE := FAULTLINE_COMMAND='make -s build $(if $(MUTANT),MUTANT=$(MUTANT) )&& $(PROGRAM)' $(PROGRAM)

quote = '$(subst ','\'',$(1))'
option = $(if $(2),$(1) $(call quote,$(2)))
SWEEP := $(call option,--seed,$(SEED)) $(call option,--seeds,$(SEEDS)) $(call option,--runtime,$(RUNTIME))
RUN ?= faultline-out/latest

.PHONY: chaos nightly image dist build demo paper replay verify test test-examples lint bench mutants mutants-refresh mutants-check \
	compare-search known-bugs known-bugs-check known-bugs-save clean

ifeq ($(if $(SCENARIO),,$(MUTANT)),)
chaos: build
	@$(FAULTLINE) run $(SCENARIO) $(call option,--protocol,$(PROTOCOL)) $(SWEEP) $(ARGS)
else
# A mutant on its own gets the sweep that is meant to catch it.
chaos: build
	@$(FAULTLINE) run $$($(MUTANTS) sweep $(MUTANT)) --fail-fast $(if $(SEED)$(SEEDS),,--time-budget 60s) \
		$(if $(RUNTIME),,--runtime sim) $(SWEEP) $(ARGS)
endif

build:
	@$(BUILD)

# Each night is compared with the one before.
BUDGET ?= 6h
BASELINE ?= $(patsubst %/campaign.json,%,$(realpath faultline-out/campaigns/latest/campaign.json))
nightly: build
	@$(FAULTLINE) campaign $(call option,--time-budget,$(BUDGET)) $(call option,--baseline,$(BASELINE)) $(SWEEP) $(ARGS)

IMAGE ?= faultline:dev
image:
	GOOS=linux go build -ldflags '$(LDFLAGS)' -o dist/image/faultline ./cmd/faultline
	docker build --file docker/Dockerfile --tag $(call quote,$(IMAGE)) dist/image

# A macOS package also holds the Linux program, under the name by which it is found for containers.
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64
SHA256 ?= shasum -a 256
dist:
	rm -rf dist/faultline-* dist/SHA256SUMS
	set -e; for platform in $(PLATFORMS); do \
		os=$${platform%-*} arch=$${platform#*-} package=faultline-$(COMMIT)-$$platform; \
		build() { GOOS=$$1 GOARCH=$$arch go build -trimpath -ldflags '$(LDFLAGS)' -o dist/$$package/$$2 ./cmd/faultline; }; \
		build $$os faultline; \
		[ $$os = linux ] || build linux faultline-linux-$$arch; \
		go run ./internal/notices ./cmd/faultline $$platform linux-$$arch > dist/$$package/THIRD-PARTY-NOTICES; \
		cp -R LICENSE README.md CHANGELOG.md docs dist/$$package; \
		COPYFILE_DISABLE=1 tar -czf dist/$$package.tar.gz -C dist $$package; \
		rm -r dist/$$package; \
	done
	cd dist && $(SHA256) faultline-*.tar.gz > SHA256SUMS

demo: build
	@$(FAULTLINE) run $(or $(SCENARIO),kauri-fork) $(SWEEP) $(ARGS)

paper: build
	@$(FAULTLINE) bench paper $(ARGS)

replay: build
	@$(FAULTLINE) replay $(call quote,$(RUN)) $(SWEEP) $(ARGS)

# The base is built from a copy of its commit, so the working tree stays as it is.
BASE ?= HEAD
verify: build
	@sh harness/regressions/verify.sh $(PROGRAM) $(call quote,$(RUN)) $(call quote,$(BASE)) $(call quote,$(or $(SEEDS),1000)) \
		$(call option,--seed,$(SEED)) $(call option,--runtime,$(RUNTIME)) $(ARGS)

# Tests that start containers get the machine to themselves, since a starved run is inconclusive.
test:
	go test $$(go list ./... | grep -v -e '/docker$$' -e /servertest -e /cmd/)
	go test -p 1 ./docker ./docker/internal/servertest ./cmd/...
	cd examples && go test -count=1 -p 1 $(QUICK_EXAMPLES)

# The other examples take minutes to compile. A library needs the overlay to repeat, and a server the machine to itself.
EXAMPLES := $(patsubst examples/%/main.go,./%,$(wildcard examples/*/main.go))
QUICK_EXAMPLES := ./etcd ./queue ./register
SERVER_EXAMPLES := ./cometbft ./hotstuffkauri ./nats ./redis
test-examples:
	overlay=$$(go run ./cmd/faultline overlay) && go test -overlay "$$overlay" ./internal/bubble ./impl/library && cd examples && \
		go test -count=1 -overlay "$$overlay" $(filter-out $(QUICK_EXAMPLES) $(SERVER_EXAMPLES),$(EXAMPLES))
	cd examples && go test -count=1 -p 1 $(filter $(SERVER_EXAMPLES),$(EXAMPLES))
	@$(KNOWN_BUGS) check

lint:
	go vet ./...
	golangci-lint run
	cd examples && go vet ./... && golangci-lint run

# PEER is the path of a build of relab/hotstuff, and PARTS picks rows; see docs/speed.md.
bench: build
	@go run ./harness/internal/speed -program $(PROGRAM) $(call option,-peer,$(PEER)) $(call option,-seed,$(SEED)) $(PARTS)

mutants:
	@$(MUTANTS) $(ARGS) table $(MUTANT)

mutants-refresh:
	@$(MUTANTS) $(ARGS) refresh $(MUTANT)

mutants-check:
	@$(MUTANTS) check $(MUTANT)

known-bugs:
	@$(KNOWN_BUGS) $(call option,-starts,$(STARTS)) $(if $(FIXED),-fixed) $(ARGS) table $(BUG)

known-bugs-check:
	@$(KNOWN_BUGS) $(ARGS) check $(BUG)

known-bugs-save:
	@$(KNOWN_BUGS) $(ARGS) save $(BUG)

# These take the blind search longest; see docs/search.md. An empty list is left out.
SLOW_BUGS ?= L1 L3 L4 L5 L6 L7 L8 L9 L10 f3-cached-justification
SLOW_MUTANTS ?= scp-confirm-other-value scp-draw-waits-for-low scp-h-other-value scp-local-slice-only scp-no-counter-catch-up \
	scp-send-before-write store-snapshot-reply-wins raft-snapshot-old-members raft-vote-not-saved
compare-search:
	@$(if $(SLOW_BUGS),$(KNOWN_BUGS) -starts $(or $(STARTS),10) -budget 20s $(ARGS) compare $(SLOW_BUGS))
	@$(if $(SLOW_MUTANTS),$(MUTANTS) -starts $(or $(STARTS),10) -budget 20s -checkers general $(ARGS) compare $(SLOW_MUTANTS))

clean:
	rm -rf bin dist
