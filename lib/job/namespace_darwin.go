package job

import (
	"errors"
	"syscall"
)

func newNamespace() *syscall.SysProcAttr { return nil }

func mountLeased(lease) error { return errors.ErrUnsupported }
