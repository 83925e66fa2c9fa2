package harness

import (
	"os"
	"path/filepath"
	"strings"
)

// Option returns a flag and its value, or nothing when the value is empty.
func Option(flag, value string) []string {
	if value == "" {
		return nil
	}
	return []string{flag, value}
}

// When returns the words of text if cond holds.
func When(cond bool, text string) []string {
	if !cond {
		return nil
	}
	return strings.Fields(text)
}

// UnlessSet returns an entry for a harness's environment, or nothing if the user has set that variable.
func UnlessSet(name, value string) []string {
	if os.Getenv(name) != "" {
		return nil
	}
	return []string{name + "=" + value}
}

// StartElsewhere isolates a harness that has no switch for everything it would load from its
// working directory. It returns the directory to start in, and a prompt that says where the files are.
func StartElsewhere(req Request) (dir, prompt string) {
	if !req.Isolated {
		return "", req.Prompt
	}
	return filepath.Join(req.Scratch, "empty"), "The project is in " + req.Dir + ", not in your working directory. Give tools absolute paths.\n\n" + req.Prompt
}

// maxArgument is under the 128 KiB that Linux allows one argument.
const maxArgument = 100 << 10

// FitsArgument reports whether text can be passed on a command line.
func FitsArgument(text string) bool {
	return len(text) <= maxArgument && !strings.Contains(text, "\x00")
}
