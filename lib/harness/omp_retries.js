// omp retries a failed request up to twelve times, for half a minute or more, before it says
// anything, and no setting changes that. This extension reports each such failure on stderr.
export default function (omp) {
  if (globalThis.fleetkitWatching) return; // subagents load extensions again
  globalThis.fleetkitWatching = true;

  let model;
  omp.on("turn_start", (_event, context) => {
    model = context.model?.id;
  });

  const report = (failure) => process.stderr.write(JSON.stringify({ fleetkit_retry: failure }) + "\n");
  const plain = globalThis.fetch;
  globalThis.fetch = Object.assign(async (url, init) => {
    const ours = typeof init?.body === "string" && init.body.includes(`"model":${JSON.stringify(model)}`);
    if (!ours) return plain(url, init);
    try {
      const response = await plain(url, init);
      const { status } = response;
      if (status === 408 || status === 429 || status >= 500) {
        const body = (await response.clone().text()).slice(0, 2000);
        report({ status, message: `${status} ${body}`, after: response.headers.get("retry-after") });
      }
      return response;
    } catch (error) {
      if (!init.signal?.aborted) report({ message: `connection error: ${error.code ?? ""} ${error.message}` });
      throw error;
    }
  }, plain);
}
