package confine

import (
	"fmt"
	"os"

	"github.com/landlock-lsm/go-landlock/landlock"
	ll "github.com/landlock-lsm/go-landlock/landlock/syscall"
)

// oldestABI is the first that lets a file be moved between directories and that guards truncation.
const oldestABI = 3

// The rights that are withheld, and so can be granted. Reading and running are not among them.
const (
	writeFile  = ll.AccessFSWriteFile | ll.AccessFSTruncate
	changeDirs = ll.AccessFSMakeDir | ll.AccessFSRemoveDir
	changeTree = writeFile | changeDirs | ll.AccessFSRemoveFile | ll.AccessFSRefer |
		ll.AccessFSMakeReg | ll.AccessFSMakeSym | ll.AccessFSMakeSock | ll.AccessFSMakeFifo |
		ll.AccessFSMakeChar | ll.AccessFSMakeBlock
)

// Available returns nil if programs can be confined on this host, and otherwise says why not.
func Available() error {
	abi, err := ll.LandlockGetABIVersion()
	if err != nil {
		return fmt.Errorf("this kernel offers no Landlock (%w)", err)
	}
	if abi < oldestABI {
		return fmt.Errorf("this kernel's Landlock has version %d, and %d is needed, which came with Linux 6.2", abi, oldestABI)
	}
	return nil
}

// restrict limits this process, and all that it becomes or starts, to the grants.
func restrict(grants []Grant) error {
	var rules []landlock.Rule
	for _, grant := range grants {
		if info, err := os.Stat(grant.Path); err == nil {
			rules = append(rules, landlock.PathAccess(rights(grant.Access, info.IsDir()), grant.Path))
		}
	}
	return landlock.Config{HandledAccessFS: changeTree}.RestrictPaths(rules...)
}

func rights(access Access, isDir bool) landlock.AccessFSSet {
	switch {
	case !isDir, access == Devices:
		return writeFile
	case access == Locks:
		return changeDirs
	}
	return changeTree
}
