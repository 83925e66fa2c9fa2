package cli

import "fleetkit/lib/harness/registry"

// WarnOfSandbox is for a command that starts runs and returns. Inside an agent CLI's sandbox they cannot go on.
func (a *App) WarnOfSandbox() {
	if name := registry.Enclosing(); name != "" {
		a.Notice("this is inside %s's sandbox, which the runs that it starts share, and on Linux they die when this command line ends; "+
			"run it outside the sandbox, and there control resume takes up any that were lost", name)
	}
}
