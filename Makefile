PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --always --dirty --abbrev=12 2>/dev/null || echo unversioned)

BUILD   = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X fleetkit/lib/cli.Version=$(VERSION)'
SCRIPTS = $(wildcard scripts/fleet-*)
# The race detector needs a C compiler, and Go turns cgo off where there is none.
RACE    = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
TEST    = go run ./tests/summary -count=1 -timeout=30m -parallel=4

.PHONY: build install demo test test-all test-harnesses soak bench clean

build:
	$(BUILD) -o bin/ ./cmd/...
	install -m 755 $(SCRIPTS) bin/

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin'
	install -m 755 bin/* '$(DESTDIR)$(PREFIX)/bin'

demo:
	@$(MAKE) --silent build
	@tests/demo/run bin

test:
	$(TEST) $(RACE) ./...

test-all:
	tests/install-harnesses
	FLEETKIT_REAL=1 FLEETKIT_NO_SKIP=1 $(TEST) ./...

test-harnesses:
	tests/install-harnesses pi claude codex omp opencode
	FLEETKIT_REAL=1 FLEETKIT_NO_SKIP=1 FLEETKIT_ALL_HARNESSES=1 $(TEST) ./...

SEED ?= 1
soak:
	go test ./tests -run TestSoak -count=1 -v -timeout 2h -soak.tasks=200 -soak.seed=$(SEED)

BENCH ?= .
bench:
	tests/install-harnesses
	FLEETKIT_REAL=1 CGO_ENABLED=0 go test ./tests -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h

clean:
	rm -rf bin dist
