PREFIX  ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
NPM     := --ignore-scripts --no-audit --no-fund --loglevel=error

.PHONY: build ui openapi types run install test lint demo bench harnesses clean

build: ui
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X covey/internal/version.Version=$(VERSION)' -o bin/covey ./cmd/covey

ui: types
	npm run --silent --prefix web build

openapi:
	go run ./internal/api/openapi web/openapi.json

types: openapi web/node_modules/.installed
	npm run --silent --prefix web types

run: build
	bin/covey $(ARGS)

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install bin/covey '$(DESTDIR)$(PREFIX)/bin/covey'

# Two packages at a time: each real harness takes a core and 300 MB.
test: harnesses ui
	npm run --silent --prefix web test
	go test -race -p 2 -timeout 18m ./...

lint: node_modules/.installed types
	golangci-lint run
	npm run --silent lint
	npm run --silent --prefix web lint

demo: harnesses ui
	go run ./e2e/demo

bench: harnesses ui
	go run ./e2e/bench $(ARGS)

harnesses: e2e/node_modules/.installed

# The harnesses are pinned exactly and are native programs, so they need no lock file and no install scripts.
e2e/node_modules/.installed: e2e/package.json
	npm install --prefix e2e --no-package-lock $(NPM)
	touch $@

node_modules/.installed: package-lock.json
	npm ci $(NPM)
	touch $@

web/node_modules/.installed: web/package-lock.json
	npm ci --prefix web $(NPM)
	touch $@

clean:
	rm -rf bin node_modules e2e/node_modules web/node_modules web/dist web/openapi.json web/src/api/schema.gen.ts
