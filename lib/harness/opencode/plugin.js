// "opencode run" prints a tool call only when it is over, and nothing of a subagent.
// This plugin prints the rest, in the same form.
export default async () => {
  if (!process.argv.includes("fleetkit")) return {}; // An opencode that the agent starts inherits the plugin.
  if (process.env.npm_config_fetch_retries === "0") delete process.env.npm_config_fetch_retries; // It was for the start only.

  const subagents = new Set();
  const running = new Set();
  const print = (type, part, subagent) => process.stdout.write(JSON.stringify({ type, part, subagent }) + "\n");

  return {
    event: async ({ event }) => {
      if (event.type !== "message.part.updated") return;
      const { part } = event.properties;
      const subagent = subagents.has(part.sessionID) ? part.sessionID : undefined;
      if (part.type === "step-finish" && subagent) print("step_finish", part, subagent);
      if (part.type !== "tool" || part.state.status === "pending") return;

      if (part.tool === "task") subagents.add(part.state.metadata?.sessionId);
      if (part.state.status !== "running") {
        if (running.delete(part.id) && subagent) print("tool_use", part, subagent);
      } else if (!running.has(part.id)) {
        running.add(part.id);
        print("tool_start", part, subagent);
      }
    },
  };
};
