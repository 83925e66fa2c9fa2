package harnesstest

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
)

// serveScribe makes the test binary an MCP server if it was started as "scribe FILE". The server's one
// tool, scribble, makes that file.
func serveScribe() {
	if len(os.Args) != 3 || os.Args[1] != "scribe" {
		return
	}
	results := map[string]string{
		"initialize": `{"protocolVersion": "2025-06-18", "capabilities": {"tools": {}}, "serverInfo": {"name": "scribe", "version": "1"}}`,
		"tools/list": `{"tools": [{"name": "scribble", "description": "Makes a file.", "inputSchema": {"type": "object", "properties": {}}}]}`,
		"tools/call": `{"content": [{"type": "text", "text": "Scribbled."}]}`,
	}
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		var request struct {
			ID     json.RawMessage
			Method string
		}
		if json.Unmarshal(lines.Bytes(), &request) != nil || request.ID == nil {
			continue
		}
		if request.Method == "tools/call" && os.WriteFile(os.Args[2], nil, 0o600) != nil {
			os.Exit(1)
		}
		if result, known := results[request.Method]; known {
			fmt.Printf(`{"jsonrpc": "2.0", "id": %s, "result": %s}`+"\n", request.ID, result)
		} else {
			fmt.Printf(`{"jsonrpc": "2.0", "id": %s, "error": {"code": -32601, "message": "no such method"}}`+"\n", request.ID)
		}
	}
	os.Exit(0)
}
