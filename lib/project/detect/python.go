package detect

import (
	"maps"
	"path"
	"slices"
	"strings"
	"unicode"

	"github.com/pelletier/go-toml/v2"
)

// pyproject is the part of pyproject.toml that decides the commands.
type pyproject struct {
	Project *struct {
		Dependencies []any
		Extras       map[string][]any `toml:"optional-dependencies"`
	}
	Groups      map[string][]any `toml:"dependency-groups"` // An item is a requirement, or a table that includes a group.
	BuildSystem *struct{}        `toml:"build-system"`
	Tool        struct{ Poetry, Pytest *struct{} }
}

// pytestSource is where a project declares pytest. It may not declare it at all.
type pytestSource struct {
	always       bool
	extra, group string
}

func (s *survey) pythonProject() {
	if !s.uses("pyproject.toml") {
		return
	}
	text := s.read("pyproject.toml")
	if text == nil {
		return
	}
	var p pyproject
	if err := toml.Unmarshal(text, &p); err != nil {
		s.note("pyproject.toml is passed over: %v", err)
		return
	}

	// The runner is always pytest. It runs unittest's tests too, and unlike that it fails when it finds none.
	if p.Tool.Pytest == nil && !slices.ContainsFunc(s.names, isPythonTest) {
		s.note("pyproject.toml gives no check, since there is no file named test_*.py or *_test.py")
		return
	}
	switch source := p.pytestSource(); {
	case s.uses("uv.lock"):
		s.withUV(source)
	case s.uses("poetry.lock"), p.Tool.Poetry != nil:
		s.withPoetry(source)
	default:
		s.withPip(p, source)
	}
}

func (s *survey) withUV(source pytestSource) {
	s.install("uv sync --locked" + option("--extra", source.extra) + option("--group", source.group))
	if source == (pytestSource{}) {
		s.check("uv run --with pytest pytest")
	} else {
		s.check("uv run pytest")
	}
}

// withPoetry keeps the environment in the checkout. Poetry would leave one in its cache for every clone.
func (s *survey) withPoetry(source pytestSource) {
	s.install("POETRY_VIRTUALENVS_IN_PROJECT=true poetry install" + option("--extras", source.extra))
	s.check("poetry run pytest")
}

func (s *survey) withPip(p pyproject, source pytestSource) {
	var wanted []string
	switch {
	case source.extra != "":
		wanted = append(wanted, "-e '.["+source.extra+"]'")
	case p.Project != nil, p.BuildSystem != nil:
		wanted = append(wanted, "-e .")
	}
	for _, name := range []string{"requirements.txt", "requirements-dev.txt"} {
		if s.uses(name) {
			wanted = append(wanted, "-r "+name)
		}
	}
	s.install("python3 -m venv .venv")
	if source.group != "" {
		s.install(".venv/bin/pip install 'pip>=25.1'") // That release brought --group.
		wanted = append(wanted, "--group "+source.group)
	}
	if source == (pytestSource{}) {
		wanted = append(wanted, "pytest")
	}
	s.install(".venv/bin/pip install " + strings.Join(wanted, " "))
	s.check(".venv/bin/python -m pytest")
}

func (p pyproject) pytestSource() pytestSource {
	if p.Project != nil && slices.ContainsFunc(p.Project.Dependencies, isPytest) {
		return pytestSource{always: true}
	}
	if group := listWithPytest(p.Groups); group != "" || p.Project == nil {
		return pytestSource{group: group}
	}
	return pytestSource{extra: listWithPytest(p.Project.Extras)}
}

// listWithPytest returns the name of the shortest list that has pytest, since "all" may bring far
// more than tests need. A name that Python's packaging would refuse is passed over.
func listWithPytest(lists map[string][]any) (found string) {
	for _, name := range slices.Sorted(maps.Keys(lists)) {
		valid := name != "" && name[0] != '-' && !strings.ContainsFunc(name, isNotInName)
		shorter := found == "" || len(lists[name]) < len(lists[found])
		if valid && shorter && slices.ContainsFunc(lists[name], isPytest) {
			found = name
		}
	}
	return found
}

// isPytest reports whether a requirement is pytest, or a plugin, which brings it along.
func isPytest(requirement any) bool {
	text, _ := requirement.(string)
	return strings.HasPrefix(strings.ToLower(strings.TrimSpace(text)), "pytest")
}

func isNotInName(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("._-", r)
}

func isPythonTest(name string) bool {
	stem, isPython := strings.CutSuffix(path.Base(name), ".py")
	return isPython && (strings.HasPrefix(stem, "test_") || strings.HasSuffix(stem, "_test"))
}

// option returns a flag and its value, to be added to a command, or nothing when the value is empty.
func option(flag, value string) string {
	if value == "" {
		return ""
	}
	return " " + flag + " " + value
}
