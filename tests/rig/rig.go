// Package rig sets up the pinned agent CLIs to talk to the scripted model and to nothing else.
package rig

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// CLI is one pinned harness.
type CLI struct {
	Name       string
	Big, Small string // two of its models, as it names them
	Optional   bool   // too heavy to install and run by default
	ACP        bool   // driven through the Agent Client Protocol
	Terminal   bool   // its own interface is verified too
	Subagents  bool   // its model is offered them

	program    string            // the pinned command, if that is not Name
	definition string            // its entry in fleet.json, if it is not built in
	runtime    string            // the interpreter that it needs
	files      map[string]string // by path under HOME
	env        []string
}

// Program returns the name of the CLI's command.
func (c CLI) Program() string { return cmp.Or(c.program, c.Name) }

// BuiltIn reports whether the CLI works without an entry in fleet.json.
func (c CLI) BuiltIn() bool { return c.definition == "" }

// Harnesses returns what the CLI needs under that key of fleet.json.
func (c CLI) Harnesses() string {
	if c.BuiltIn() {
		return "{}"
	}
	return fmt.Sprintf("{%q: %s}", c.Name, c.definition)
}

// Real reports whether tests against real CLIs were asked for.
func Real() bool { return os.Getenv("FLEETKIT_REAL") != "" }

// Wanted reports whether the CLI belongs in this test run.
func (c CLI) Wanted() bool { return !c.Optional || os.Getenv("FLEETKIT_ALL_HARNESSES") != "" }

// Get returns the named CLI.
func Get(name string) (CLI, error) {
	for _, c := range CLIs {
		if c.Name == name {
			return c, nil
		}
	}
	return CLI{}, fmt.Errorf("no pinned harness is named %q", name)
}

// Wire returns a model's id as the server sees it.
func Wire(id string) string { return strings.TrimPrefix(id, "mock/") }

// Available returns nil if the CLI can be run from the checkout at root, and otherwise why not.
func (c CLI) Available(root string) error {
	if !Real() {
		return errors.New("it needs the real " + c.Name + ": run make test-all")
	}
	if _, err := os.Stat(filepath.Join(root, ".tools", c.Program(), "pinned")); err != nil {
		return fmt.Errorf("%s is not installed: run tests/install-harnesses %[1]s", c.Program())
	}
	return nil
}

// Install configures the CLI in a scratch home for the model at url, and links its commands
// into bin. It returns every variable that the CLI needs, other than a PATH that holds bin.
func (c CLI) Install(root, home, bin, url string) ([]string, error) {
	fill := strings.NewReplacer("{url}", url, "{home}", home).Replace
	for name, text := range c.files {
		path := filepath.Join(home, name)
		if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(fill(text)), 0o600)); err != nil {
			return nil, err
		}
	}
	for command := range strings.FieldsSeq(c.Program() + " " + c.runtime) {
		err := os.Symlink(filepath.Join(root, ".tools", "bin", command), filepath.Join(bin, command))
		if err != nil && !errors.Is(err, os.ErrExist) {
			return nil, err
		}
	}
	env := []string{"HOME=" + home, "DO_NOT_TRACK=1", "AWS_EC2_METADATA_DISABLED=true", "METADATA_SERVER_DETECTION=none", "OTEL_SDK_DISABLED=true"}
	for _, entry := range c.env {
		env = append(env, fill(entry))
	}
	return env, nil
}
