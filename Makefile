PREFIX  ?= $(HOME)/.local
VERSION ?= $(shell packaging/version)
TARGETS ?= linux/amd64 linux/arm64 darwin/amd64 darwin/arm64
BIN     := bin
DIST    := dist
MAINS   := ./cmd/covey ./cmd/covey-fleet
BUILD    = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X covey/internal/version.Version=$(VERSION)'
# Some shells leave the ~ in PREFIX=~/opt as it is.
ROOT     = $(DESTDIR)$(if $(filter ~ ~/%,$(PREFIX)),$(HOME)$(patsubst ~%,%,$(PREFIX)),$(PREFIX))
NPM     := --ignore-scripts --no-audit --no-fund --loglevel=error

# The set of harness releases that tests, benchmarks and the demo run against.
RELEASES ?= current
ifeq ($(wildcard e2e/releases/$(RELEASES)/package.json),)
$(error RELEASES is "$(RELEASES)", and must be one of: $(notdir $(wildcard e2e/releases/*)))
endif
export COVEY_TEST_RELEASES := $(RELEASES)

.PHONY: build toolchain ui openapi types run install uninstall dist test test-race lint docs demo fleet-demo bench soak harnesses acp-harnesses clean

build: ui
	$(BUILD) -o '$(BIN)/' $(MAINS)

toolchain:
	@command -v go >/dev/null || { echo 'Building covey needs Go 1.26, and go is not on PATH.' >&2; exit 1; }
	@command -v npm >/dev/null || { echo 'Building covey needs Node.js 20.19 or later, and npm is not on PATH.' >&2; exit 1; }

ui: types
	npm run --silent --prefix web build

# With the flags of BUILD, so that each package is compiled once.
openapi: toolchain
	CGO_ENABLED=0 go run -trimpath ./internal/api/openapi web/openapi.json

types: openapi web/node_modules/.installed
	npm run --silent --prefix web types

run: build
	'$(BIN)/covey' $(ARGS)

install: build
	@packaging/install '$(BIN)' '$(ROOT)'
	@echo 'Installed covey $(VERSION) in $(ROOT)/bin.'
ifeq ($(DESTDIR),)
	@[ "$$(command -v covey)" -ef '$(ROOT)/bin/covey' ] || \
		echo 'That folder is not on your PATH, or another covey comes first. Add to your shell profile: export PATH="$(ROOT)/bin:$$PATH"'
endif

uninstall:
	@packaging/install --remove '$(ROOT)'
	@echo 'Removed covey from $(ROOT). Your history and settings stay.'
	@echo 'To undo its set-up and stop its daemon: make run ARGS="setup --remove"; make run ARGS="daemon stop"'

dist: build
	rm -f '$(DIST)'/covey_* '$(DIST)/checksums.txt'
	for target in $(TARGETS); do \
		GOOS=$${target%/*} GOARCH=$${target#*/} $(BUILD) -o '$(BIN)'/$$target/ $(MAINS) || exit; \
	done
	packaging/pack '$(VERSION)' '$(BIN)' '$(DIST)' $(TARGETS)

# Two packages at a time: each real harness takes a core and 300 MB. A test binary need not linger at its exit.
# The race detector watches all but SQLite itself, which it would slow severalfold. Leave out no package with generics:
# the linker may share their unwatched copies, which makes false races.
test: harnesses acp-harnesses ui
	npm run --silent --prefix web test
	GORACE=atexit_sleep_ms=0 go test -race -gcflags=modernc.org/sqlite/lib=-race=false -p 2 -timeout 26m ./...

# The e2e tests again, with the race detector in covey itself. That is built first, outside any test's time.
test-race: harnesses acp-harnesses ui
	go build -race -trimpath -buildvcs=false -o /dev/null ./cmd/covey
	COVEY_TEST_RACE=1 go test -count 1 -timeout 60m ./e2e

# With the flags of BUILD, so that Temporal's SDK is not compiled a third way.
lint: node_modules/.installed types
	CGO_ENABLED=0 GOFLAGS='-trimpath $(GOFLAGS)' golangci-lint run
	npm run --silent lint
	npm run --silent --prefix web lint

docs:
	go test ./internal/ui/cli -run TestTheManual -update

demo: harnesses ui
	CGO_ENABLED=0 go run -trimpath ./e2e/demo

fleet-demo: harnesses ui
	CGO_ENABLED=0 go run -trimpath ./e2e/demo -fleet

bench: harnesses ui
	go run ./e2e/bench $(ARGS)

soak: harnesses
	go run ./e2e/soak $(ARGS)

harnesses: e2e/releases/$(RELEASES)/node_modules/.installed

# These are apart, so that the demo need not download them.
acp-harnesses: e2e/releases/$(RELEASES)/acp/node_modules/.installed

# The harnesses are named exactly and are whole programs, so they need no lock file and no install scripts.
# Nor do they need links, for which the two OpenCodes would compete.
# "update" also installs, and moves the latest set on, which is therefore never up to date.
.PHONY: e2e/releases/latest/package.json e2e/releases/latest/acp/package.json
e2e/releases/%/node_modules/.installed: e2e/releases/%/package.json | toolchain
	npm update --prefix $(<D) --no-package-lock --no-bin-links $(NPM)
	touch $@

node_modules/.installed: package-lock.json
	npm ci $(NPM)
	touch $@

web/node_modules/.installed: web/package-lock.json
	npm ci --prefix web $(NPM)
	touch $@

clean:
	rm -rf bin dist node_modules e2e/releases/*/node_modules e2e/releases/*/acp/node_modules web/node_modules web/dist web/openapi.json web/src/api/schema.gen.ts
