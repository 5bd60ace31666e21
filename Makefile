# Each target says what it lacks and installs it first; see .ci/setup.

export PATH := $(CURDIR)/.tools/node/bin:$(PATH)
export CGO_ENABLED ?= 0

PREFIX ?= /usr/local
VERSION ?= $(shell .ci/version)
GO_LDFLAGS = -s -w -X main.release=$(VERSION)
# Go caches trimmed packages apart from the others, so build and the tests go without this.
TRIMPATH ?= -trimpath

.PHONY: bench build demo dist eval install lint soak test test-apps test-faults test-mcp

build:
	go build -ldflags '$(GO_LDFLAGS)' -o bin/halfspan ./cmd/halfspan

install:
	umask 022 && mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	go build $(TRIMPATH) -ldflags '$(GO_LDFLAGS)' -o "$(DESTDIR)$(PREFIX)/bin/halfspan" ./cmd/halfspan
	chmod 755 "$(DESTDIR)$(PREFIX)/bin/halfspan"

dist:
	@.ci/setup releaser
	VERSION='$(VERSION)' GO_LDFLAGS='$(GO_LDFLAGS)' .tools/releaser/bin/goreleaser release \
		--config .ci/packaging/goreleaser.yaml --snapshot --clean --timeout 2h
	rm -r dist/*/ dist/*.json dist/config.yaml

demo: build
	@.ci/setup postgres browser
	@bin/halfspan demo

test:
	@.ci/setup postgres browser display npm hledger jq shells
	go test $(TESTFLAGS) ./...

test-apps:
	@.ci/setup postgres browser npm hledger gitea dokuwiki pocketbase
	go test -tags apps $(TESTFLAGS) ./e2e/apps/... ./e2e/recording/...

# A cached finding names files by full path, so a cache that is shared with another checkout gives false ones.
lint:
	@.ci/setup linter npm
	GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint-cache" .tools/lint/bin/golangci-lint run --allow-parallel-runners ./...
	@.ci/typecheck

test-mcp:
	@.ci/setup postgres browser inspector
	PATH="$(CURDIR)/.tools/node24/bin:$$PATH" go test -tags mcpclients -count=1 $(TESTFLAGS) ./e2e/clients

test-faults:
	@.ci/setup postgres
	go test -v -count=1 -timeout 30m ./e2e/faults -tasks 10000

eval: build
	@.ci/setup llama model
	@e2e/eval/run

bench:
	@.ci/setup postgres browser npm proxies gitea dokuwiki
	PATH="$(CURDIR)/.tools/proxies/bin:$$PATH:/usr/sbin" go test -tags bench -p 1 -v -count=1 -timeout 30m ./e2e/bench/...

soak:
	@.ci/setup postgres browser
	go test -tags soak -v -count=1 -timeout 0 ./e2e/bench/soak $(TESTFLAGS)
