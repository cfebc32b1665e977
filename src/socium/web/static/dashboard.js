// Shows the pages that the server renders, sends their forms, and keeps them up to date.
// The secret is kept in this port's own storage, and leaves it only as a header to this port.
const EVERY = 1000;
const byId = (id) => document.getElementById(id);
const stage = byId("stage");
let visit = new AbortController(); // A new page drops every answer that is still on its way.
let tasks = 0;
let shownAt = "";
let seenState = "";
const askedAhead = new Map();

function ask(address, options = {}, secret = localStorage.getItem("secret")) {
  return fetch(address, { ...options, headers: { Authorization: `Bearer ${secret}` } });
}

function here() {
  return location.pathname.replace(/^\/+/, "/") + location.search;
}

function say(text, isFailure = false) {
  byId("said").hidden = !text;
  byId("said").classList.toggle("failure", isFailure);
  byId("said").firstElementChild.textContent = byId("spoken").textContent = text;
}

async function working(task) {
  byId("working").hidden = !++tasks;
  try {
    await task();
  } catch (error) {
    const said = "The dashboard did not answer. See whether socium ui is still running.";
    if (error.name !== "AbortError") say(said, true);
  }
  byId("working").hidden = !--tasks;
}

// Changes only what differs, so that focus, typing and open sections stay as they are.
function patch(shown, fresh) {
  if (shown.nodeName !== fresh.nodeName || shown.id !== fresh.id) return shown.replaceWith(fresh);
  if (shown.nodeType !== Node.ELEMENT_NODE) {
    if (shown.nodeValue !== fresh.nodeValue) shown.nodeValue = fresh.nodeValue;
    return;
  }
  if (shown.isEqualNode(fresh)) return;
  for (const name of new Set([...shown.getAttributeNames(), ...fresh.getAttributeNames()])) {
    const value = fresh.getAttribute(name);
    if (["open", "aria-busy"].includes(name) || value === shown.getAttribute(name)) continue;
    value === null ? shown.removeAttribute(name) : shown.setAttribute(name, value);
  }
  const [old, now] = [[...shown.childNodes], [...fresh.childNodes]];
  now.forEach((child, place) => (old[place] ? patch(old[place], child) : shown.append(child)));
  old.slice(now.length).forEach((child) => child.remove());
}

// A large run's tabs take a while, so the server starts on them as soon as they can be had. One at a
// time, and only while the person stays on this page.
async function askAhead(addresses) {
  const { signal } = visit;
  for (const address of addresses) {
    if (signal.aborted || Date.now() - (askedAhead.get(address) ?? 0) < 60_000) continue;
    askedAhead.set(address, Date.now());
    await ask(address).catch(() => askedAhead.delete(address));
  }
}

async function load(isNew) {
  if (isNew) {
    visit.abort();
    visit = new AbortController();
  }
  const address = here();
  // A new page may come with a gap where a part is slow. One that is already shown can wait.
  const whole = isNew ? "" : `${location.search ? "&" : "?"}whole=1`;
  const answer = await ask(address + whole, { signal: visit.signal });
  const text = await answer.text();
  byId("outside").hidden = answer.status !== 401;
  shownAt = address;
  if (answer.status === 401) return stage.replaceChildren();
  const fresh = new DOMParser().parseFromString(text, "text/html").body.firstElementChild;
  document.title = fresh.dataset.title;
  askAhead([...fresh.querySelectorAll("[data-ahead]")].map((link) => link.getAttribute("href")));
  if (isNew || !stage.firstChild) {
    stage.replaceChildren(fresh);
    if (fresh.querySelector("[data-gap]")) working(() => load(false));
    return;
  }
  // What the person is deciding on never changes under their eyes: they are told to reload.
  const [held, other] = [stage, fresh].map((root) => root.querySelector("[data-seal]"));
  if (held && other) {
    if (held.dataset.seal !== other.dataset.seal) byId("stale").hidden = false;
    patch(stage.querySelector("header"), fresh.querySelector("header"));
  } else {
    patch(stage.firstChild, fresh);
  }
}

async function go(address, stays = false) {
  const control = stays && document.activeElement.id;
  if (address !== here()) history.pushState(null, "", address);
  await load(true);
  if (!stays) scrollTo(0, 0);
  ((control && byId(control)) || byId("main"))?.focus({ preventScroll: true });
}

async function send(form, button) {
  const answer = await ask(form.getAttribute("action"), {
    method: "POST",
    body: new URLSearchParams(new FormData(form, button)),
  });
  const file = answer.headers.get("Content-Disposition")?.match(/filename\*?=(?:utf-8''|")([^"]+)/);
  if (file) return save(await answer.blob(), decodeURIComponent(file[1]));
  const done = await answer.json();
  form.querySelectorAll("[type=password]").forEach((field) => (field.value = ""));
  if (answer.ok) await go(done.to ?? here(), !done.to);
  say(done.said, done.is_failure);
}

function save(blob, name) {
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

async function upload(files) {
  const results = [];
  for (const file of files) {
    const address = `/setup/inbox?${new URLSearchParams({ name: file.name })}`;
    results.push(await (await ask(address, { method: "POST", body: file })).json());
  }
  await go(here(), true);
  say(results.map((done) => done.said).join("\n"), results.some((done) => done.is_failure));
}

async function watch() {
  try {
    const answer = document.hidden ? null : await ask("/pulse");
    const pulse = answer?.ok ? await answer.json() : null;
    const isMoving = pulse?.is_busy && stage.querySelector("[data-progress]");
    const isOld = pulse ? pulse.state !== seenState || isMoving : answer && stage.firstChild;
    if (isOld && !tasks && shownAt === here()) {
      await load(false);
      seenState = pulse?.state;
    }
    byId("gone").hidden = true;
  } catch (error) {
    byId("gone").hidden = error.name === "AbortError";
  }
  setTimeout(watch, EVERY);
}

async function enter() {
  const offered = location.hash.match(/^#enter=([\w-]+)$/)?.[1];
  if (offered) {
    history.replaceState(null, "", here());
    const answer = await ask("/enter", { method: "POST" }, offered);
    if (answer.ok) localStorage.setItem("secret", (await answer.json()).secret);
  }
  await load(true);
}

document.addEventListener("click", (event) => {
  if (event.target.closest("#said button")) return say("");
  if (event.target.closest(".skip")) return byId("main")?.focus();
  const link = event.target.closest("a[href^='/']");
  if (!link || event.button || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  say("");
  working(() => go(link.getAttribute("href"), Boolean(link.closest("[data-stays]"))));
});

document.addEventListener("submit", async (event) => {
  event.preventDefault();
  const form = event.target;
  if (form.ariaBusy) return;
  form.ariaBusy = "true";
  say("");
  const given = [...new FormData(form)].filter(([, value]) => value);
  const address = `${form.getAttribute("action")}?${new URLSearchParams(given)}`;
  await working(() => (form.method === "post" ? send(form, event.submitter) : go(address, true)));
  form.ariaBusy = null;
});

document.addEventListener("change", ({ target }) => {
  if (target.type === "file") working(() => upload([...target.files]));
});

for (const name of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(name, (event) => {
    const zone = stage.querySelector(".drop");
    if (!zone || !event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    zone.classList.toggle("over", name === "dragover");
    if (name === "drop") working(() => upload([...event.dataTransfer.files]));
  });
}

document.addEventListener("keydown", (event) => event.key === "Escape" && say(""));
addEventListener("popstate", () => (location.hash || here() !== shownAt) && working(enter));
working(enter).then(watch);
