// Keeps the page up to date. The server draws it; this asks for the next drawing and changes only
// what differs, so that scroll, selection, focus and open details are left as they are.

const page = document.getElementById("page");
const lost = document.getElementById("lost");
const patience = 40_000; // the server answers within 30 s even when nothing has happened
let request = new AbortController();

function morph(old, next) {
  if (old.nodeType !== Node.ELEMENT_NODE) {
    if (old.data !== next.data) old.data = next.data;
    return;
  }
  if (old.isEqualNode(next)) return;
  for (const name of new Set([...old.getAttributeNames(), ...next.getAttributeNames()])) {
    const value = next.getAttribute(name);
    if (name === "open" || value === old.getAttribute(name)) continue; // open is the reader's to say
    if (value === null) old.removeAttribute(name);
    else old.setAttribute(name, value);
  }

  // A child is matched by its id, or else with the next one of its kind.
  const kind = (node) => `${node.nodeName}#${node.id ?? ""}`;
  const spare = Map.groupBy([...old.childNodes].reverse(), kind);
  const children = [...next.childNodes].map((child) => {
    const match = spare.get(kind(child))?.pop();
    if (match) morph(match, child);
    return match ?? child;
  });
  for (const unmatched of spare.values()) unmatched.forEach((node) => node.remove());

  // Moving a node loses its selection, focus and scroll. So text gives way to an element, and
  // anything gives way to one that is in use; what gave way is put back in its turn.
  const inUse = (node) => node.contains(document.activeElement) || node.contains(getSelection().anchorNode);
  const givesWay = (node, to) => inUse(to) || (node.nodeType === Node.TEXT_NODE && to.nodeType === Node.ELEMENT_NODE);
  let at = old.firstChild;
  for (const child of children) {
    while (at !== child && child.parentNode === old && givesWay(at, child)) {
      at = at.nextSibling;
      at.previousSibling.remove();
    }
    if (child === at) at = at.nextSibling;
    else old.insertBefore(child, at);
  }
}

async function draw(seen, signal) {
  const response = await fetch(location.href, {
    headers: { "Fleet-Seen": seen },
    cache: "no-store", // Otherwise the waiting request holds the cache's lock on this address, and a reload waits for it.
    signal: AbortSignal.any([signal, AbortSignal.timeout(patience)]),
  });
  const next = new DOMParser().parseFromString(await response.text(), "text/html");
  signal.throwIfAborted();
  morph(page, next.getElementById("page")); // throws if the answer is not one of our pages
  document.title = next.title;
  document.documentElement.className = next.documentElement.className;
}

// follow draws until it is called again. With seen 0, the first drawing does not wait for a change.
async function follow(seen) {
  request.abort();
  const { signal } = (request = new AbortController());
  while (!signal.aborted && !document.hidden) {
    try {
      await draw(seen, signal);
      lost.hidden = true;
      seen = page.dataset.serial;
    } catch {
      if (signal.aborted) return;
      lost.hidden = false;
      seen = 0;
    }
    await new Promise((wake) => setTimeout(wake, lost.hidden ? 300 : 2000));
  }
}

document.addEventListener("click", async (event) => {
  const link = event.target.closest('a[href^="?"]');
  if (link && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
    event.preventDefault();
    history.pushState(null, "", link.href);
    follow(0);
  }
  const button = event.target.closest("[data-copy]");
  if (button) {
    await navigator.clipboard.writeText(button.previousElementSibling.textContent);
    button.textContent = "Copied";
    setTimeout(() => (button.textContent = "Copy"), 1500);
  }
});
// Typing makes no history, or Back would undo it letter by letter.
document.addEventListener("input", ({ target }) => {
  history.replaceState(null, "", `?${new URLSearchParams(new FormData(target.form))}`);
  follow(0);
});
addEventListener("popstate", () => {
  const search = page.querySelector("input");
  if (search) search.value = new URLSearchParams(location.search).get("q") ?? "";
  follow(0);
});
document.addEventListener("submit", (event) => event.preventDefault());
// A hidden tab asks for nothing, which also leaves the browser's few connections to the others.
document.addEventListener("visibilitychange", () => follow(0));
follow(page.dataset.serial);
