package edit

import (
	"context"

	"fleetkit/lib/fault"
	"fleetkit/lib/model"
	"fleetkit/lib/routing"
)

// FirstRole is the one role of a new index.
const FirstRole = "main"

// Init writes a first pair. Its default chain is the installed harnesses, each on the first
// model of its catalog, or on its own default where it lists none.
func (e Editor) Init(ctx context.Context) (Result, error) {
	return e.replace(ctx, func(old routing.Pair) (routing.Pair, error) {
		if old.Index != nil || old.Dispatch != nil {
			return old, fault.Refuse(fault.Exists, "%s has routing files already; change them with set and chain, or move them away first", e.Home.Config())
		}
		var installed []string
		for _, h := range e.Shelf.Harnesses {
			if h.Installed() == nil && len(installed) < model.MaxChain {
				installed = append(installed, h.Name)
			}
		}
		if installed == nil {
			return old, fault.Refuse(fault.NoHarness, "no harness is installed; install an agent CLI, or define one under harnesses in fleet.json")
		}
		e.Shelf.Warm(ctx, installed, true)
		index, chain := []byte(emptyIndex), model.Chain{}
		for _, name := range installed {
			p := model.Profile{Harness: name}
			if listing, err := e.Shelf.List(ctx, name, true); err == nil {
				p.Role = FirstRole
				index = splice(index, listing.Models[0].ID, Slot{Role: FirstRole, Harness: name}.path()...)
			}
			chain = append(chain, p)
		}
		return routing.Pair{Index: index, Dispatch: splice([]byte(emptyDispatch), chain, "default")}, nil
	})
}
