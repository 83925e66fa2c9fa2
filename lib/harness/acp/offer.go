package acp

import "slices"

// offer is what a session lets us choose.
type offer struct {
	ConfigOptions []option
	Models        struct { // in place of an option, from an older agent
		CurrentModelID  string
		AvailableModels []struct {
			ModelID, Name, Description string
			Meta                       struct{ ContextLimit int64 } `json:"_meta"`
		}
	}
}

// option is one setting of a session. It has no ID if the agent does not offer it as a config option.
type option struct {
	ID, Category, CurrentValue string
	Options                    []choice
}

// choice is a value that an option can take, or a group of them.
type choice struct {
	Value, Name, Description string
	Options                  []choice
}

func (o offer) option(category string) option {
	i := slices.IndexFunc(o.ConfigOptions, func(each option) bool { return each.Category == category })
	if i < 0 {
		return option{}
	}
	return o.ConfigOptions[i]
}

func (o offer) effort() option { return o.option("thought_level") }

func (o offer) model() option {
	if models := o.option("model"); models.ID != "" {
		return models
	}
	models := option{CurrentValue: o.Models.CurrentModelID}
	for _, m := range o.Models.AvailableModels {
		models.Options = append(models.Options, choice{Value: m.ModelID, Name: m.Name, Description: m.Description})
	}
	return models
}

// window returns the size of a model's context, or 0 if the agent does not give it.
func (o offer) window(value string) int64 {
	for _, m := range o.Models.AvailableModels {
		if m.ModelID == value {
			return m.Meta.ContextLimit
		}
	}
	return 0
}

// choices lists what the option can take, without its groups.
func (o option) choices() (all []choice) {
	for _, c := range o.Options {
		if c.Value != "" {
			all = append(all, c)
		}
		all = append(all, c.Options...)
	}
	return all
}

func (o option) values() (all []string) {
	for _, c := range o.choices() {
		all = append(all, c.Value)
	}
	return all
}
