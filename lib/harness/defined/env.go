package defined

import (
	"maps"
	"os"
	"slices"
	"strings"

	"fleetkit/lib/harness"
	"fleetkit/lib/harness/wire"
	"fleetkit/lib/home"
	"fleetkit/lib/jsonx"
)

// environment returns the variables that a definition adds. Those of "env" come last, so that
// no file of the user's can undo an auditor's isolation.
func (d *Adapter) environment(req harness.Request) []string {
	env, _ := expand(envTemplate(d.Env), d.values(req))
	if req.Isolated {
		return append(readEnvFile(d.EnvFiles), env...)
	}
	return env
}

func envTemplate(env map[string]string) (entries home.Argv) {
	for _, name := range slices.Sorted(maps.Keys(env)) {
		entries = append(entries, []string{name + "=" + env[name]})
	}
	return entries
}

var assignment = wire.Lazy(`(?m)^[ \t]*(?:export[ \t]+)?(\w+)[ \t]*=[ \t]*(?:"([^"]*)"|'([^']*)'|([^#\r\n]*))`)

// readEnvFile reads the first of these .env files that is there. As the agents do, it passes over
// a line that is no assignment, and a variable that is set already.
func readEnvFile(paths []string) (env []string) {
	for _, path := range paths {
		text, err := jsonx.ReadFile(expandPath(path), jsonx.MaxConfig)
		if err != nil {
			continue
		}
		for _, match := range assignment().FindAllStringSubmatch(string(jsonx.Text(text)), -1) {
			name := match[1]
			quoted, bare := match[2]+match[3], strings.TrimSpace(match[4])
			if _, isSet := os.LookupEnv(name); !isSet {
				env = append(env, name+"="+quoted+bare)
			}
		}
		break
	}
	return env
}
