package disk

import (
	"context"
	"fmt"
	"os/exec"
	"strings"
)

// CopyTree copies a directory, in place of whatever is at the new path. It uses cp, which keeps the
// times that build tools go by.
func CopyTree(ctx context.Context, from, to string) error {
	if err := RemoveAll(to); err != nil {
		return err
	}
	if output, err := exec.CommandContext(ctx, "/bin/cp", "-a", from, to).CombinedOutput(); err != nil {
		return fmt.Errorf("cp: %w: %.300s", err, strings.Join(strings.Fields(string(output)), " "))
	}
	return nil
}
