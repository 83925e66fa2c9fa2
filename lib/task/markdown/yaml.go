package markdown

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"go.yaml.in/yaml/v4"

	"fleetkit/lib/jsonx"
)

// maxYAMLDepth leaves room, within the limit on JSON, for the record that holds the task.
const maxYAMLDepth = jsonx.MaxDepth / 2

// converter writes YAML as JSON. Dates and long numbers keep their spelling.
type converter struct {
	out bytes.Buffer

	// written counts over all of a file's values, since each alias is written out in full.
	written int

	// asText makes strings of numbers and truth values, for a field such as "base: 1.10".
	asText bool
}

func (c *converter) convert(node *yaml.Node, asText bool) (jsontext.Value, error) {
	c.written += c.out.Len()
	c.out.Reset()
	c.asText = asText
	if err := c.write(node, 0); err != nil {
		return nil, err
	}
	return bytes.Clone(c.out.Bytes()), nil
}

func (c *converter) write(node *yaml.Node, depth int) error {
	if depth > maxYAMLDepth {
		return fmt.Errorf("it is nested past the limit of %d levels; flatten it", maxYAMLDepth)
	}
	if c.written+c.out.Len() > 2*jsonx.MaxConfig {
		return fmt.Errorf("with its aliases written out, the front matter is over the limit of %d MiB; use fewer", 2*jsonx.MaxConfig>>20)
	}
	switch node.Kind {
	case yaml.AliasNode:
		return c.write(node.Alias, depth+1)
	case yaml.SequenceNode:
		return c.writeSequence(node, depth)
	case yaml.MappingNode:
		return c.writeMapping(node, depth)
	default:
		c.out.Write(c.scalar(node))
		return nil
	}
}

func (c *converter) writeSequence(node *yaml.Node, depth int) error {
	c.out.WriteByte('[')
	for i, element := range node.Content {
		if i > 0 {
			c.out.WriteByte(',')
		}
		if err := c.write(element, depth+1); err != nil {
			return err
		}
	}
	c.out.WriteByte(']')
	return nil
}

func (c *converter) writeMapping(node *yaml.Node, depth int) error {
	seen := map[string]bool{}
	c.out.WriteByte('{')
	for i := 0; i < len(node.Content); i += 2 {
		name, err := keyName(node.Content[i])
		if err != nil {
			return err
		}
		if seen[name] {
			return fmt.Errorf("it has the key %.60q twice; keep one of the two", name)
		}
		seen[name] = true
		if i > 0 {
			c.out.WriteByte(',')
		}
		c.out.Write(encode(name))
		c.out.WriteByte(':')
		if err := c.write(node.Content[i+1], depth+1); err != nil {
			return err
		}
	}
	c.out.WriteByte('}')
	return nil
}

func keyName(key *yaml.Node) (string, error) {
	if key.Kind != yaml.ScalarNode {
		return "", errors.New("a key is not plain text; put quotes around a value that starts with a brace")
	}
	if key.ShortTag() == "!!merge" {
		return "", errors.New(`"<<" merges no keys here; write them out`)
	}
	return key.Value, nil
}

func (c *converter) scalar(node *yaml.Node) []byte {
	tag := node.ShortTag()
	if tag == "!!null" {
		return []byte("null")
	}
	if c.asText {
		return encode(node.Value)
	}
	if truth, err := strconv.ParseBool(node.Value); tag == "!!bool" && err == nil {
		return encode(truth)
	}
	if tag != "!!int" && tag != "!!float" {
		return encode(node.Value)
	}
	if written := jsontext.Value(node.Value); written.Kind() == '0' && written.IsValid() {
		return written
	}
	// JSON has no spelling for ".5". It has none for "007" either, but that is a name.
	number, err := strconv.ParseFloat(node.Value, 64)
	if err == nil && node.Value[0] != '0' && !math.IsInf(number, 0) && !math.IsNaN(number) {
		return encode(number)
	}
	return encode(node.Value)
}
