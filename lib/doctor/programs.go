package doctor

import (
	"context"
	"go/version"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"time"

	"fleetkit/lib/git"
	"fleetkit/lib/harness"
	"fleetkit/lib/harness/registry"
	"fleetkit/lib/home"
	"fleetkit/lib/proc"
)

// versionTimeout is how long a program may take to name its version.
const versionTimeout = time.Minute

// versionIn finds a version, of at most that many parts, in what a program says.
func versionIn(said string, parts int) string {
	all := strings.Split(regexp.MustCompile(`\d+(\.\d+)+`).FindString(said), ".")
	return strings.Join(all[:min(len(all), parts)], ".")
}

func gitProgram() Finding {
	said, err := git.Version()
	older := func(than string) bool { return version.Compare("go"+versionIn(said, 2), "go"+than) < 0 }
	switch {
	case err != nil:
		return Problem.of("git", "%v", err)
	case older(git.Oldest):
		return Problem.of("git", "%s is too old; install %s or later", said, git.Oldest)
	case older(git.OldestDurable):
		return Warning.of("git", "%s may lose the latest commits in a power cut; install %s or later", said, git.OldestDurable)
	}
	return OK.of("git", "%s", said)
}

// optional looks at a program that only one feature needs.
func optional(ctx context.Context, name, feature string) Finding {
	path, err := proc.Look(name)
	if err != nil {
		return Warning.of(name, "it is not on the PATH; install it if you want %s", feature)
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	said, err := exec.CommandContext(ctx, path, "-V").CombinedOutput()
	if err != nil {
		return Warning.of(name, "%s -V: %v; reinstall it if you want %s", path, err, feature)
	}
	return OK.of(name, "%s", strings.TrimSpace(string(said)))
}

// binaries checks that each of our names, typed in a shell, means the program beside this one.
func binaries() (found []Finding) {
	var dir string
	var unlisted []string
	for _, name := range proc.Binaries {
		ours, err := proc.Sibling(name)
		if err != nil {
			found = append(found, Problem.of("path", "%s is not beside this program; install all six into one directory", name))
			continue
		}
		dir = filepath.Dir(ours)
		if first, err := proc.Look(name); err != nil {
			unlisted = append(unlisted, name)
		} else if !sameFile(first, ours) {
			found = append(found, Problem.of("path", "%s shadows %s; put %s earlier in PATH, or remove the other", first, ours, dir))
		}
	}
	switch {
	case unlisted != nil:
		return append(found, Problem.of("path", "the shell does not find %s; add %s to PATH", strings.Join(unlisted, ", "), dir))
	case found == nil:
		return []Finding{OK.of("path", "the six programs are those in %s", dir)}
	}
	return found
}

func sameFile(a, b string) bool {
	first, _ := os.Stat(a)
	second, _ := os.Stat(b)
	return os.SameFile(first, second)
}

func harnesses(ctx context.Context, h *home.Home) []Finding {
	set, err := registry.Load(h)
	if err != nil {
		return nil // The config check reports it.
	}
	settings, _ := h.Settings() // Load has just read them.
	found := slices.Concat(sideBySide(set, func(one *harness.Harness) []Finding {
		_, configured := settings.Harnesses[one.Name]
		if err := one.Installed(); err == nil {
			return installed(ctx, one)
		} else if configured {
			return []Finding{Problem.of("harness "+one.Name, "%v", err)}
		}
		return nil
	})...)
	if found != nil {
		return found
	}
	var verified []string
	for _, one := range set {
		if one.Verified != "" {
			verified = append(verified, one.Name)
		}
	}
	status := Problem
	if len(settings.Lanes) > 0 { // The lanes may do all the work.
		status = Warning
	}
	return []Finding{status.of("harness", "no agent CLI is on the PATH; install one of %s, or define yours in fleet.json", strings.Join(verified, ", "))}
}

func installed(ctx context.Context, h *harness.Harness) (found []Finding) {
	check := "harness " + h.Name
	if h.Verified == "" {
		return []Finding{OK.of(check, "%s is installed, and no version of it is verified", h.Command)}
	}
	if warning := h.Warning(); warning != "" {
		found = append(found, Warning.of(check, "%s", warning))
	}
	ctx, cancel := context.WithTimeout(ctx, versionTimeout)
	defer cancel()
	switch said, err := h.Version(ctx); {
	case err != nil:
		return append(found, Problem.of(check, "%v; reinstall it", err))
	case versionIn(said, 3) != h.Verified:
		return append(found, Warning.of(check, "it says %.80q, and the verified version is %s; install that one if runs misbehave", strings.TrimSpace(said), h.Verified))
	}
	return append(found, OK.of(check, "%s, the verified version", h.Verified))
}
