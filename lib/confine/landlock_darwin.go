package confine

import "errors"

// Available returns nil if programs can be confined on this host, and otherwise says why not.
func Available() error { return errors.New("macOS has no Landlock") }

func restrict([]Grant) error { return Available() }
