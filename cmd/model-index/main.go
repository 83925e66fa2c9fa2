// Command model-index maps roles to model ids, checks them and edits them.
package main

import (
	"os"
	"slices"
	"strings"

	"fleetkit/lib/catalog"
	"fleetkit/lib/cli"
)

const help = `Map roles to model ids, check them against each harness's catalog, and edit them.

Examples:

	model-index init
	model-index set strong claude opus --retire-old
	model-index chain default claude:role:strong codex:role:strong@high
	model-index model claude role:strong
	model-index check --strict
	model-index scan docs/ src/`

type grammar struct {
	cli.Globals

	Model    modelCmd    `cmd:"" group:"Read" help:"Print the id that a selector means on a harness."`
	Entry    entryCmd    `cmd:"" group:"Read" help:"Print whether an id is in the index for a harness."`
	List     listCmd     `cmd:"" group:"Read" help:"List every role's models."`
	Profiles profilesCmd `cmd:"" group:"Read" help:"Print a dispatch file with its roles replaced by ids."`
	Catalog  catalogCmd  `cmd:"" group:"Read" help:"Print the models that a harness offers."`
	History  historyCmd  `cmd:"" group:"Read" help:"List the generations that this home has had."`

	Check         checkCmd    `cmd:"" group:"Check" help:"Check the index and the rules against the catalogs."`
	CheckRegistry registryCmd `cmd:"" group:"Check" help:"Find retired ids in a JSON file."`
	Scan          scanCmd     `cmd:"" group:"Check" help:"Find retired ids in any text."`

	Init     initCmd     `cmd:"" group:"Edit" help:"Write a first index and rules, starting from each installed harness's default model."`
	Set      setCmd      `cmd:"" group:"Edit" help:"Set a role's model on a harness."`
	Unset    unsetCmd    `cmd:"" group:"Edit" help:"Remove a role, an entry or a stand-in."`
	Retire   retireCmd   `cmd:"" group:"Edit" help:"Ban an id."`
	Chain    chainCmd    `cmd:"" group:"Edit" help:"Set the default, auditor, judge or designer chain, or a tier."`
	Rollback rollbackCmd `cmd:"" group:"Edit" help:"Go back to an earlier generation."`
}

func main() {
	program := cli.Program{Name: "model-index", Help: help, Grammar: &grammar{}}
	// Scripts call "model HARNESS SELECTOR" in loops, so without flags it skips the parser.
	args := os.Args[1:]
	isFlag := func(arg string) bool { return strings.HasPrefix(arg, "-") }
	if len(args) == 3 && args[0] == "model" && !slices.ContainsFunc(args, isFlag) {
		program.Direct((&modelCmd{Harness: args[1], Selector: args[2]}).Run)
	}
	program.Main()
}

func openCatalogs(app *cli.App) (*catalog.Set, error) {
	catalogs, err := catalog.Open(app.Home)
	catalogs.Notice = app.Notice
	return catalogs, err
}
