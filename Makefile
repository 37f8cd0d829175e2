PREFIX  ?= $(HOME)/.local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo dev)
NPM     := --ignore-scripts --no-audit --no-fund --loglevel=error

.PHONY: build run install test lint demo bench harnesses clean

build:
	CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X covey/internal/version.Version=$(VERSION)' -o bin/covey ./cmd/covey

run: build
	bin/covey $(ARGS)

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install bin/covey '$(DESTDIR)$(PREFIX)/bin/covey'

# Two packages at a time: each real harness takes a core and 300 MB.
test: harnesses
	go test -race -p 2 -timeout 18m ./...

lint: node_modules/.installed
	golangci-lint run
	npm run --silent lint

demo: harnesses
	go run ./e2e/demo

bench: harnesses
	go run ./e2e/bench $(ARGS)

harnesses: e2e/node_modules/.installed

# The harnesses are pinned exactly and are native programs, so they need no lock file and no install scripts.
e2e/node_modules/.installed: e2e/package.json
	npm install --prefix e2e --no-package-lock $(NPM)
	touch $@

node_modules/.installed: package-lock.json
	npm ci $(NPM)
	touch $@

clean:
	rm -rf bin node_modules e2e/node_modules
