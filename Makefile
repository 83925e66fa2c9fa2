PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --always --long --dirty --abbrev=12 2>/dev/null || echo unversioned)
PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64

BUILD   = CGO_ENABLED=0 go build -trimpath -ldflags '-s -w -X fleetkit/lib/cli.release=$(VERSION)'
SCRIPTS = $(wildcard scripts/fleet-*)
BINARIES = $(patsubst cmd/%/main.go,%,$(wildcard cmd/*/main.go))
MANUAL  = $(wildcard *.md cmd/*.md cmd/*/*.md cmd/*/*.png lib/*.md lib/*/*.md lib/*/*/*.md lib/harness/defined/others.json lib/prompt/*.tmpl lib/prompt/*.txt scripts/*.md scripts/skills/*/SKILL.md tests/*.md schemas/*)
# What is generated from each binary, by format, as a pattern of its name.
GENERATED = man:man/man1/%.1 bash:bash-completion/completions/% zsh:zsh/site-functions/_% fish:fish/vendor_completions.d/%.fish
generated = $(foreach name,$(BINARIES),$(subst %,$(name),$(addprefix $(name):,$(GENERATED))))
# The race detector needs a C compiler, and Go turns cgo off where there is none.
RACE    = $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)
TEST    = go run -trimpath ./tests/summary -trimpath -count=1 -timeout=30m
COVER   = $(CURDIR)/dist/cover

.PHONY: build share install uninstall dist demo test test-all test-race test-harnesses cover soak bench clean

build:
	$(BUILD) -o bin/ ./cmd/...
	install -m 755 $(SCRIPTS) bin/

share: build
	rm -rf dist/share && mkdir -p dist/share/doc/fleetkit
	@tar -cf - $(MANUAL) | tar -xof - -C dist/share/doc/fleetkit
	@printf '%s\n' $(generated) | while IFS=: read -r name format file; do \
		mkdir -p "dist/share/$${file%/*}" && "bin/$$name" --generate "$$format" >"dist/share/$$file" || exit; \
	done

install: share
	mkdir -p '$(DESTDIR)$(PREFIX)/bin' '$(DESTDIR)$(PREFIX)/share'
	install -m 755 bin/* '$(DESTDIR)$(PREFIX)/bin'
	cp -R dist/share/. '$(DESTDIR)$(PREFIX)/share'

uninstall:
	cd '$(DESTDIR)$(PREFIX)' && rm -rf share/doc/fleetkit $(addprefix bin/,$(BINARIES) $(notdir $(SCRIPTS))) \
		$(foreach entry,$(generated),share/$(lastword $(subst :, ,$(entry))))

dist: share
	rm -rf dist/fleetkit-*
	for platform in $(PLATFORMS); do \
		name=fleetkit-$(VERSION)-$$platform && \
		GOOS=$${platform%-*} GOARCH=$${platform#*-} $(BUILD) -o dist/$$name/bin/ ./cmd/... && \
		install -m 755 $(SCRIPTS) dist/$$name/bin && cp -R dist/share dist/$$name && \
		tar -czf dist/$$name.tar.gz -C dist $$name && rm -r dist/$$name || exit; \
	done
	cd dist && shasum -a 256 fleetkit-*.tar.gz >SHA256SUMS

demo:
	@$(MAKE) --silent build
	@tests/demo/run bin

# Without cgo, the tests and the binaries share their compiled packages.
test:
	CGO_ENABLED=0 $(TEST) -parallel=6 -short ./...

test-all:
	tests/install-harnesses
	FLEETKIT_REAL=1 FLEETKIT_NO_SKIP=1 CGO_ENABLED=0 $(TEST) -parallel=4 ./...
	$(TEST) -short $(RACE) ./lib/...

test-race:
	tests/install-harnesses
	FLEETKIT_REAL=1 FLEETKIT_NO_SKIP=1 $(TEST) -timeout=1h -parallel=4 -race ./...

test-harnesses:
	tests/install-harnesses pi claude codex omp opencode gemini qwen copilot
	FLEETKIT_REAL=1 FLEETKIT_NO_SKIP=1 FLEETKIT_ALL_HARNESSES=1 $(TEST) -timeout=2h -parallel=4 ./...

cover:
	rm -rf '$(COVER)' && mkdir -p '$(COVER)/counters'
	CGO_ENABLED=0 $(TEST) -parallel=6 ./tests -bincover='$(COVER)/counters'
	go tool covdata percent -i='$(COVER)/counters'
	go tool covdata textfmt -i='$(COVER)/counters' -o='$(COVER)/profile'
	@go tool cover -func='$(COVER)/profile' | tail -n 1
	rm -r '$(COVER)/counters'

SEED ?= 1
TASKS ?= 200
soak:
	go test ./tests -run 'TestSoak|TestKilledPushes|TestPowerCuts' -count=1 -v -timeout 2h -soak.tasks=$(TASKS) -soak.cuts=300 -soak.seed=$(SEED) -push.sshkills=500

BENCH ?= .
bench:
	tests/install-harnesses
	FLEETKIT_REAL=1 CGO_ENABLED=0 go test ./tests -run '^$$' -bench '$(BENCH)' -benchtime 1x -timeout 2h

clean:
	rm -rf bin dist
