package confine

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// cache is where one build tool keeps what it has downloaded or compiled.
type cache struct {
	tool     string // The directory is made only where this is installed.
	variable string // It names the directory, in place of
	standard string // this one under HOME.
	parts    string // Only these in it are granted, because the rest is settings or programs.
}

// knownCaches leaves out the many tools that keep theirs under XDG_CACHE_HOME.
func knownCaches() []cache {
	return []cache{
		{tool: "go", variable: "GOPATH", standard: "go", parts: "pkg"},
		{tool: "go", variable: "GOMODCACHE"},
		{tool: "go", variable: "GOCACHE"},
		{tool: "npm", variable: "npm_config_cache", standard: ".npm"},
		{tool: "npm", variable: "NPM_CONFIG_CACHE"},
		{tool: "pnpm", variable: "PNPM_HOME", standard: ".local/share/pnpm", parts: "store"},
		{tool: "yarn", variable: "YARN_GLOBAL_FOLDER", standard: ".yarn/berry"},
		{tool: "bun", variable: "BUN_INSTALL_CACHE_DIR", standard: ".bun/install/cache"},
		{tool: "pip", variable: "PIP_CACHE_DIR"},
		{tool: "uv", variable: "UV_CACHE_DIR"},
		{tool: "cargo", variable: "CARGO_HOME", standard: ".cargo", parts: "registry git"},
		{tool: "java", standard: ".m2", parts: "repository wrapper"},
		{tool: "java", variable: "GRADLE_USER_HOME", standard: ".gradle", parts: "caches wrapper daemon native notifications workers .tmp"},
	}
}

// caches returns the grants for the usual build caches, as this process's environment places them.
func caches() []Grant {
	grants := []Grant{{Dir, UserDir("XDG_CACHE_HOME", ".cache")}}
	for _, c := range knownCaches() {
		dir := UserDir(c.variable, c.standard)
		if dir == "" {
			continue
		}
		access := Existing
		if _, err := exec.LookPath(c.tool); err == nil {
			access = Dir
		}
		grants = append(grants, Under(dir, access, strings.Fields(cmp.Or(c.parts, "."))...)...)
	}
	return grants
}

// UserDir returns the directory that a variable names, or else the standard one under HOME, if
// there is one. Of a list such as GOPATH it takes the first.
func UserDir(variable, standard string) string {
	if list := filepath.SplitList(os.Getenv(variable)); len(list) > 0 {
		return filepath.Clean(list[0])
	}
	if standard == "" {
		return ""
	}
	return filepath.Join(os.Getenv("HOME"), standard)
}
