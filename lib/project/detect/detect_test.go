package detect

import (
	"maps"
	"slices"
	"strings"
	"testing"
	"testing/fstest"

	"fleetkit/lib/jsonx"
)

type files = map[string]string

func suggest(texts files) Suggestion {
	checkout := fstest.MapFS{}
	for name, text := range texts {
		checkout[name] = &fstest.MapFile{Data: []byte(text)}
	}
	return Suggest(checkout, slices.Sorted(maps.Keys(texts)))
}

func TestSuggest(t *testing.T) {
	const (
		tested = `{"scripts": {"test": "node --test"}}`
		venv   = "python3 -m venv .venv && .venv/bin/pip install "
		pytest = ".venv/bin/python -m pytest"
		python = "[project]\nname = 'p'\n"
	)
	pinned := func(manager string) string { return `{"packageManager": "` + manager + `", ` + tested[1:] }

	for name, c := range map[string]struct {
		files               files
		setup, checks, note string
	}{
		"go":         {files{"go.mod": ""}, "go mod download", "go vet ./...; go test ./...", ""},
		"vendored":   {files{"go.mod": "", "vendor/modules.txt": ""}, "", "go vet ./...; go test ./...", ""},
		"cargo":      {files{"Cargo.toml": "", "Cargo.lock": ""}, "cargo fetch --locked", "cargo test --workspace", ""},
		"submodules": {files{"Cargo.toml": "", ".gitmodules": ""}, "git submodule update --init --recursive && cargo fetch", "cargo test --workspace", ""},
		"two":        {files{"go.mod": "", "package.json": tested, "package-lock.json": ""}, "go mod download && npm ci", "go vet ./...; go test ./...; npm test", ""},
		"nested":     {files{"web/package.json": tested}, "", "", "web/package.json is not at the top"},

		"pnpm":            {files{"package.json": tested, "pnpm-lock.yaml": "", "package-lock.json": ""}, "pnpm install --frozen-lockfile", "pnpm test", ""},
		"yarn 1":          {files{"package.json": pinned("yarn@1.22.0"), "yarn.lock": ""}, "yarn install --frozen-lockfile", "yarn test", ""},
		"yarn 4":          {files{"package.json": pinned("yarn@4.1.0"), "yarn.lock": ""}, "yarn install --immutable", "yarn test", ""},
		"yarn 4 unpinned": {files{"package.json": tested, "yarn.lock": "", ".yarnrc.yml": ""}, "yarn install --immutable", "yarn test", ""},
		"bun":             {files{"package.json": tested, "bun.lock": ""}, "bun install --frozen-lockfile", "bun run test", ""},
		"named manager":   {files{"package.json": pinned("npm@10.0.0"), "yarn.lock": "", "package-lock.json": ""}, "npm ci", "npm test", ""},
		"strange manager": {files{"package.json": pinned("touch x;@1")}, "", "npm test", ""},
		"no lock file":    {files{"package.json": `{"dependencies": {"a": "1"}}`}, "npm install", "", "no lock file"},
		"saved on Windows": {
			files{"package.json": "\ufeff{\r\n\"scripts\": {\"//\": [\"a comment\"], \"test\": \"jest\"}}\r\n"}, "", "npm test", "",
		},
		"many scripts": {
			files{"package.json": `{"scripts": {"test": "jest --watch", "test:ci": "jest", "build": "tsc", "lint": "eslint .", "start": "node ."}}`},
			"", "npm run lint; npm run build; npm run test:ci", "the script test of package.json is no check",
		},
		"malformed JSON": {files{"package.json": "{"}, "", "", "package.json is passed over"},
		"too large":      {files{"package.json": strings.Repeat(" ", jsonx.MaxConfig) + tested}, "", "", "larger than 1 MiB"},

		"pip":            {files{"pyproject.toml": python, "tests/test_a.py": ""}, venv + "-e . pytest", pytest, ""},
		"only tools":     {files{"pyproject.toml": "\ufeff[tool.pytest.ini_options]\r\nx = 1\r\n", "requirements.txt": ""}, venv + "-r requirements.txt pytest", pytest, ""},
		"no tests":       {files{"pyproject.toml": python}, "", "", "no file named test_"},
		"malformed TOML": {files{"pyproject.toml": "[project"}, "", "", "pyproject.toml is passed over"},
		"an extra": {
			files{"pyproject.toml": python + "optional-dependencies = {all = ['pytest', 'big'], test = ['pytest>=8'], '$(x)' = ['pytest']}", "a_test.py": ""},
			venv + "-e '.[test]'", pytest, "",
		},
		"a group": {
			files{"pyproject.toml": python + "[dependency-groups]\nqa = [{include-group = 'x'}, 'pytest']", "a_test.py": ""},
			venv + "'pip>=25.1' && .venv/bin/pip install -e . --group qa", pytest, "",
		},
		"uv":             {files{"pyproject.toml": python + "[dependency-groups]\nqa = ['pytest']", "uv.lock": "", "test_a.py": ""}, "uv sync --locked --group qa", "uv run pytest", ""},
		"uv, undeclared": {files{"pyproject.toml": python, "uv.lock": "", "test_a.py": ""}, "uv sync --locked", "uv run --with pytest pytest", ""},
		"poetry":         {files{"pyproject.toml": "[tool.poetry]\nname = 'p'", "test_a.py": ""}, "POETRY_VIRTUALENVS_IN_PROJECT=true poetry install", "poetry run pytest", ""},

		"make":             {files{"Makefile": "all:\r\n\r\nlint test: all\r\n\t./t\r\n"}, "", "make test", ""},
		"make check":       {files{"GNUmakefile": "check::\n\t./t\n", "Makefile": "test:\n"}, "", "make check", ""},
		"make without one": {files{"Makefile": ".PHONY: test\ntest := 1\n# test: no\nall:\n\techo test: no\n"}, "", "", "no target test or check"},
		"make beside go":   {files{"Makefile": "test:\n", "go.mod": ""}, "go mod download", "go vet ./...; go test ./...", "`make test` is left out"},
	} {
		got := suggest(c.files)
		notes := strings.Join(got.Notes, "\n")
		noted := strings.Contains(notes, c.note) && (notes == "") == (c.note == "")
		if got.Setup != c.setup || strings.Join(got.Checks, "; ") != c.checks || !noted {
			t.Errorf("%s: got the setup %q, the checks %q and the notes %q", name, got.Setup, got.Checks, notes)
		}
	}
}

func TestWhichTestScriptsAreChecks(t *testing.T) {
	for want, scripts := range map[string][]string{
		"npm test": {
			"jest -w 2", "jest --watch=false", "vitest run", "ng test --watch false", "ng test --no-watch", "npm test -w a",
			"echo testing && mocha", "npm run once", "mocha --watch-files a", "bun test dev",
		},
		"CI=true npm test": {"vitest", "react-scripts test", "tsc && vitest --coverage"},
		"": {
			`echo "Error: no test specified" && exit 1`, "exit 0", "true", " ", "jest --watchAll", "node --test --watch", "vitest watch",
			"./node_modules/.bin/mocha -w", "nodemon --exec 'mocha'", "ng test", "cypress open", "tsc && npm run dev", "eslint --fix .",
		},
	} {
		for _, script := range scripts {
			quoted, _ := jsonx.Marshal(script)
			got := suggest(files{"package.json": `{"scripts": {"once": "jest", "dev": "jest --watch", "test": ` + string(quoted) + `}}`})
			if strings.Join(got.Checks, "") != want || (want == "") != (len(got.Notes) == 1) {
				t.Errorf("%s: got the checks %q and the notes %q, want %q", script, got.Checks, got.Notes, want)
			}
		}
	}
}
