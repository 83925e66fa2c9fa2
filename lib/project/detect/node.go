package detect

import (
	"encoding/json"
	"slices"
	"strings"
)

// packageJSON is the part of package.json that decides the commands.
type packageJSON struct {
	PackageManager  string
	Scripts         map[string]json.RawMessage // People keep comments here too, as arrays.
	Dependencies    map[string]json.RawMessage
	DevDependencies map[string]json.RawMessage
	Workspaces      json.RawMessage
}

// script returns the text of a script, or "".
func (p packageJSON) script(name string) (text string) {
	_ = json.Unmarshal(p.Scripts[name], &text) // What is not a string is no script.
	return text
}

// lockFile is a package manager's lock file, and the command that installs exactly what it says.
type lockFile struct{ name, manager, install string }

// lockFiles has npm last, since a stray "npm install" leaves its lock file in projects that use another.
func lockFiles() []lockFile {
	return []lockFile{
		{"pnpm-lock.yaml", "pnpm", "pnpm install --frozen-lockfile"},
		{"yarn.lock", "yarn", "yarn install --frozen-lockfile"},
		{"bun.lock", "bun", "bun install --frozen-lockfile"},
		{"bun.lockb", "bun", "bun install --frozen-lockfile"},
		{"npm-shrinkwrap.json", "npm", "npm ci"},
		{"package-lock.json", "npm", "npm ci"},
	}
}

func (s *survey) nodePackage() {
	if !s.uses("package.json") {
		return
	}
	text := s.read("package.json")
	if text == nil {
		return
	}
	var p packageJSON
	if err := json.Unmarshal(text, &p); err != nil {
		s.note("package.json is passed over: %v", err)
		return
	}
	manager := s.nodeSetup(p)

	// Of each group, the first script that can serve as a check is taken.
	for _, group := range [][]string{{"lint"}, {"build"}, {"typecheck", "type-check"}, {"test", "test:ci", "test:run", "test:unit"}} {
		for _, name := range group {
			if s.checkScript(p, manager, name) {
				break
			}
		}
	}
}

// nodeSetup adds the command that installs the dependencies, and returns the package manager.
func (s *survey) nodeSetup(p packageJSON) string {
	manager, version, _ := strings.Cut(p.PackageManager, "@")
	locks := lockFiles()
	if slices.ContainsFunc(locks, func(l lockFile) bool { return l.manager == manager }) {
		locks = slices.DeleteFunc(locks, func(l lockFile) bool { return l.manager != manager })
	} else {
		manager, version = "npm", ""
	}
	for _, lock := range locks {
		if !s.uses(lock.name) {
			continue
		}
		// Yarn renamed the flag in version 2, which also brought the file .yarnrc.yml.
		pinnedPastOne := version != "" && !strings.HasPrefix(version, "1.")
		if lock.manager == "yarn" && (pinnedPastOne || s.has(".yarnrc.yml")) {
			lock.install = "yarn install --immutable"
		}
		s.install(lock.install)
		return lock.manager
	}
	if len(p.Dependencies) > 0 || len(p.DevDependencies) > 0 || p.Workspaces != nil {
		s.install(manager + " install")
		s.note("package.json has no lock file that git would commit, so two runs may get different versions")
	}
	return manager
}

// checkScript adds a script as a check if it can be one.
func (s *survey) checkScript(p packageJSON, manager, name string) bool {
	if p.script(name) == "" {
		return false
	}
	commands := p.commands(name)
	if why := whyNoCheck(commands); why != "" {
		s.note("the script %s of package.json is no check, since %s", name, why)
		return false
	}
	check := manager + " run " + name
	if name == "test" && manager != "bun" { // "bun test" is bun's own runner, and not the script.
		check = manager + " test"
	}
	if slices.ContainsFunc(commands, command.watchesUnlessCI) {
		check = "CI=true " + check
	}
	s.check(check)
	return true
}
