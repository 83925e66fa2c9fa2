// --tools leaves omp the user's MCP tools, which it runs when the model writes to their xd:// address.
// This extension refuses every call but those that read.
export default function (omp) {
  omp.on("tool_call", ({ toolName }) => {
    if (!["read", "grep", "glob"].includes(toolName)) return { block: true, reason: "This turn is read-only." };
  });
}
