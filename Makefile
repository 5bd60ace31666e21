# Each target says what it lacks and installs it first; see .ci/setup.

export PATH := $(CURDIR)/.tools/node/bin:$(PATH)
export CGO_ENABLED ?= 0

.PHONY: bench build demo eval soak test test-apps test-faults lint

build:
	go build -o bin/halfspan ./cmd/halfspan

demo: build
	@.ci/setup postgres browser
	@bin/halfspan demo

test:
	@.ci/setup postgres browser display npm hledger jq
	go test $(TESTFLAGS) ./...

test-apps:
	@.ci/setup postgres browser npm hledger gitea dokuwiki pocketbase
	go test -tags apps $(TESTFLAGS) ./e2e/apps/... ./e2e/recording/...

# A cached finding names files by full path, so a cache that is shared with another checkout gives false ones.
lint:
	@.ci/setup linter npm
	GOLANGCI_LINT_CACHE="$(CURDIR)/.tools/lint-cache" .tools/lint/bin/golangci-lint run --allow-parallel-runners ./...
	@.ci/typecheck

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
