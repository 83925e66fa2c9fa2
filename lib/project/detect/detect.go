// Package detect suggests a setup and checks from the files at the top of a repository.
//
// It only reads. Every command is made of our own words, but for names that are checked against
// their format, so a repository's text never becomes shell syntax.
package detect

import (
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"

	"fleetkit/lib/jsonx"
	"fleetkit/lib/task"
)

// Suggestion is what a repository's files suggest.
type Suggestion struct {
	task.Project
	From  []string // the files that it rests on
	Notes []string // what was passed over, and why
}

// Manifests are the files that say how a project is built.
const Manifests = "go.mod, package.json, Cargo.toml, pyproject.toml or a Makefile"

// survey is a repository, and what has been made of it so far.
type survey struct {
	Suggestion
	files fs.FS
	names []string
	setup []string
}

// Suggest reads a checkout. Only the named files count, since an ignored one, such as the lock file
// of a library, is in no fresh clone.
func Suggest(files fs.FS, names []string) Suggestion {
	s := &survey{files: files, names: names}
	if s.uses(".gitmodules") {
		s.install("git submodule update --init --recursive")
	}
	s.goModule()
	s.nodePackage()
	s.cargoPackage()
	s.pythonProject()
	s.makefile()
	if len(s.Checks) == 0 {
		s.noteNestedProject()
	}
	s.Setup = strings.Join(s.setup, " && ")
	return s.Suggestion
}

func (s *survey) goModule() {
	if !s.uses("go.mod") {
		return
	}
	if !s.has("vendor/modules.txt") {
		s.install("go mod download")
	}
	s.check("go vet ./...")
	s.check("go test ./...")
}

func (s *survey) cargoPackage() {
	if !s.uses("Cargo.toml") {
		return
	}
	if s.uses("Cargo.lock") {
		s.install("cargo fetch --locked")
	} else {
		s.install("cargo fetch")
	}
	s.check("cargo test --workspace")
}

// makefile comes last. Its test target may cover only one of several languages, or need services,
// so a language's own commands are preferred.
func (s *survey) makefile() {
	names := []string{"GNUmakefile", "makefile", "Makefile"} // This is the order in which make looks.
	i := slices.IndexFunc(names, s.has)
	if i < 0 {
		return
	}
	targets := makeTargets(string(s.read(names[i])))
	for _, target := range []string{"test", "check"} {
		switch {
		case !slices.Contains(targets, target):
			continue
		case len(s.Checks) > 0:
			s.note("`make %s` is left out in favour of the language's own commands; put it in checks if it is the better test", target)
		default:
			s.uses(names[i])
			s.check("make " + target)
		}
		return
	}
	if len(s.Checks) == 0 {
		s.note("%s has no target test or check", names[i])
	}
}

// makeTargets returns the words before the colon of each rule. It does not run make, which would
// run the file's $(shell) calls in the user's checkout.
func makeTargets(makefile string) (targets []string) {
	for line := range strings.Lines(makefile) {
		before, after, found := strings.Cut(line, ":")
		assigns := strings.HasPrefix(strings.TrimLeft(after, ":"), "=")
		if found && !assigns && line[0] != '\t' && !strings.ContainsAny(before, "#=") {
			targets = append(targets, strings.Fields(before)...)
		}
	}
	return targets
}

func (s *survey) noteNestedProject() {
	for _, name := range s.names {
		dir, base := path.Split(name)
		if strings.Count(dir, "/") == 1 && slices.Contains([]string{"go.mod", "package.json", "Cargo.toml", "pyproject.toml"}, base) {
			s.note("%s is not at the top, where commands run; begin its setup and checks with a cd", name)
		}
	}
}

func (s *survey) has(name string) bool {
	info, err := fs.Stat(s.files, name)
	return err == nil && info.Mode().IsRegular() && slices.Contains(s.names, name)
}

// uses is has, and records that the suggestion rests on the file.
func (s *survey) uses(name string) bool {
	if !s.has(name) {
		return false
	}
	s.From = append(s.From, name)
	return true
}

// read returns a file's text, or notes why it cannot and returns nothing.
func (s *survey) read(name string) []byte {
	if info, err := fs.Stat(s.files, name); err == nil && info.Size() > jsonx.MaxConfig {
		s.note("%s is passed over, since it is larger than %d MiB", name, jsonx.MaxConfig>>20)
		return nil
	}
	data, err := fs.ReadFile(s.files, name)
	if err != nil {
		s.note("%s is passed over: %v", name, err)
		return nil
	}
	return jsonx.Text(data)
}

func (s *survey) install(command string) { s.setup = append(s.setup, command) }

func (s *survey) check(command string) { s.Checks = append(s.Checks, command) }

func (s *survey) note(format string, args ...any) {
	s.Notes = append(s.Notes, fmt.Sprintf(format, args...))
}
