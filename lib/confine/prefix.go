package confine

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
)

// prefixFlag, as its first argument, makes spawn the prefix of a confined program:
//
//	spawn --confined-to ACCESS=PATH... -- PROGRAM ARGUMENT...
const prefixFlag = "--confined-to"

// cannotRun is the status with which a shell reports a program that it could not start.
const cannotRun = 126

func prefixArgs(grants []Grant) []string {
	args := []string{prefixFlag}
	for _, grant := range grants {
		args = append(args, string(grant.Access)+"="+grant.Path)
	}
	return append(args, "--")
}

// RunIfPrefix returns at once, unless this process was started by Policy.Wrap. Then it becomes the
// confined program, or exits. It must come before any handling of signals, which the program would inherit.
func RunIfPrefix() {
	if len(os.Args) < 2 || os.Args[1] != prefixFlag {
		return
	}
	fmt.Fprintln(os.Stderr, "spawn: cannot start a confined program:", become(os.Args[2:]))
	os.Exit(cannotRun)
}

// become returns only if it fails.
func become(args []string) error {
	end := slices.Index(args, "--")
	if end < 0 || end == len(args)-1 {
		return fmt.Errorf("%s names no program", prefixFlag)
	}
	var grants []Grant
	for _, arg := range args[:end] {
		access, path, _ := strings.Cut(arg, "=")
		grants = append(grants, Grant{Access(access), path})
	}
	if err := restrict(grants); err != nil {
		return err
	}
	argv := args[end+1:]
	return fmt.Errorf("%s: %w", argv[0], syscall.Exec(argv[0], argv, os.Environ()))
}
