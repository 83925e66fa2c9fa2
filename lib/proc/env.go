package proc

import (
	"os"
	"os/exec"
	"slices"
	"strings"
	"syscall"
)

// Each mark is a variable of its own, so that families can nest.
const (
	markPrefix    = "FLEET_MARK_"
	detachedName  = "FLEET_DETACHED"
	detachedEntry = detachedName + "=1"
)

func markEntry(mark string) string { return markPrefix + mark + "=1" }

// Become replaces this process's environment with env plus a mark, which every later child inherits.
func Become(env []string, mark string) {
	os.Clearenv()
	for _, entry := range Marked(Unmarked(env), mark) {
		name, value, _ := strings.Cut(entry, "=")
		_ = os.Setenv(name, value) // This fails only for an entry with no name.
	}
}

// MarkChildren adds a mark to this process's environment, which every later child inherits.
func MarkChildren(mark string) {
	_ = os.Setenv(markPrefix+mark, "1") // This fails only for a name that is not one.
}

// Marked returns env with a mark added, for a process that Family{Mark: mark} is to find.
func Marked(env []string, mark string) []string { return append(slices.Clip(env), markEntry(mark)) }

// Unmarked returns env without what this package adds to it.
func Unmarked(env []string) []string { return without(env, markPrefix, detachedName) }

// Detached returns env as a process needs it to stand outside every family.
func Detached(env []string) []string { return append(Unmarked(env), detachedEntry) }

// Detach starts cmd so that it outlives this process, its terminal and its family.
func Detach(cmd *exec.Cmd) error {
	cmd.Env = Detached(cmd.Environ())
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if err := cmd.Start(); err != nil {
		return err
	}
	go func() { _ = cmd.Wait() }() // Otherwise a long-lived caller would be left with zombies.
	return nil
}

func without(env []string, prefixes ...string) []string {
	return slices.DeleteFunc(slices.Clone(env), func(entry string) bool {
		return slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(entry, p) })
	})
}
