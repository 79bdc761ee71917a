// Keeps a copy of the visitor's work, and hands it to a new session after a reload or a lost
// connection. The parts arrive encrypted and wait in IndexedDB, which all tabs share. The key is in
// this tab's ticket, in sessionStorage, so they are of no use to another tab or once it is closed.

const TICKET = `knn ticket ${location.pathname}`;
const OFFER_BYTES = 6e6; // Streamlit limits what a widget may send at once
const LONGEST_ABSENCE_MS = 15 * 60e3; // between leaving the page and loading it again
const SHELF_LIFE_MS = 7 * 24 * 3600e3; // of the parts that closed tabs leave behind
const POLL_MS = 100;
const RETRIES = 3;
const ANSWER_MS = 3000; // to wait for an offer to be taken; repeats would swamp a slow browser

let ticket; // { shelf, owner, key, names, loss, leftAt }: the copy that this tab holds
const parts = new Map(); // by name
let server; // the latest word from the session
let send;
let label;
let queue; // storing is done one step at a time
let isLoaded = false;
let hasReconnected = false;
let isLacking = false;
let retriesLeft = RETRIES;
let lastOffer = {}; // { start, at }

// IndexedDB

let database;

async function withStore(use) {
  database ??= new Promise((resolve, reject) => {
    const opening = indexedDB.open("knn-dashboard");
    opening.onupgradeneeded = () => opening.result.createObjectStore("parts");
    opening.onsuccess = () => resolve(opening.result);
    opening.onerror = () => reject(opening.error);
  });
  const transaction = (await database).transaction("parts", "readwrite");
  use(transaction.objectStore("parts"));
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
}

// A part is stored under [shelf, name]. A shelf is the time at which its tab began to keep work.
function writeShelf({ shelf, names }) {
  return withStore((store) => {
    store.getAllKeys(IDBKeyRange.bound([shelf], [shelf, []])).onsuccess = ({ target }) => {
      const stored = target.result.map(([, name]) => name);
      for (const name of stored) if (!names.includes(name)) store.delete([shelf, name]);
      for (const name of names) if (!stored.includes(name)) store.put(parts.get(name), [shelf, name]);
    };
  });
}

function readShelf({ shelf, names }) {
  return withStore((store) => {
    for (const name of names) {
      store.get([shelf, name]).onsuccess = ({ target }) => target.result && parts.set(name, target.result);
    }
    store.delete(IDBKeyRange.upperBound([Date.now() - SHELF_LIFE_MS]));
  });
}

// The ticket

function writeTicket(changes) {
  try {
    sessionStorage.setItem(TICKET, JSON.stringify({ ...ticket, ...changes }));
  } catch {
    // With storage turned off, the copy in memory still outlives a lost connection.
  }
}

// Browsers pass sessionStorage on to a duplicated tab, and to a closed one that is opened again.
function isSameTab({ leftAt }) {
  const page = window.frameElement ? parent : window; // Community Cloud shows the app in a frame
  const cameFromHistory = page.performance.getEntriesByType("navigation")[0]?.type === "back_forward";
  return page.document.wasDiscarded || (!cameFromHistory && Date.now() - leftAt < LONGEST_ABSENCE_MS);
}

async function load() {
  const found = JSON.parse(sessionStorage.getItem(TICKET));
  if (!found?.names?.length && !found?.loss) return readShelf({ names: [] });
  ticket = { owner: found.owner, names: [], loss: "missing" };
  if (isSameTab(found)) {
    ticket = { ...found, leftAt: undefined };
    if (found.names.length) await readShelf(found).catch(() => {});
  }
  if (!ticket.names.every((name) => parts.has(name))) ticket = { ...ticket, names: [], loss: "missing" };
  writeTicket();
}

// From the server

function isOwed() {
  return Boolean(ticket?.names.length || ticket?.loss) && ![server?.owner, server?.replaces].includes(ticket.owner);
}

async function fetchParts({ address, sizes }) {
  const response = await fetch(location.pathname.replace(/\/?$/, "/") + address, { cache: "no-store" });
  if (!response.ok) return;
  const bundle = await response.arrayBuffer();
  let start = 0;
  for (const [name, size] of sizes) parts.set(name, bundle.slice(start, (start += size)));
}

async function keep(word, fetching) {
  await fetching;
  if (word !== server || isOwed()) return;
  const { owner, key, names, loss } = word;
  isLacking = !names.every((name) => parts.has(name));
  if (isLacking) return;
  const shelf = ticket?.shelf ?? Date.now() + Math.random();
  await writeShelf({ shelf, names }).catch(() => {}); // a full disk is noticed, and told, on loading
  ticket = { shelf, owner, key, names, loss: word === server ? loss : "last change" };
  writeTicket();
  retriesLeft = RETRIES;
}

function onWord(word) {
  server = word;
  const isNew = String(word.names) !== String(ticket?.names ?? []);
  if (isLoaded && isNew && !isOwed()) {
    // Until the new parts are stored, the ticket admits to being behind.
    ticket = ticket?.names.length ? { ...ticket, loss: "last change" } : { owner: word.owner, names: [], loss: "missing" };
    writeTicket();
  }
  // The address is served only briefly, so it does not wait its turn.
  const fetching = word.address && fetchParts(word).catch(() => {});
  queue = queue.then(() => keep(word, fetching)).then(() => word === server && dropOldParts());
}

function dropOldParts() {
  const wanted = new Set([...(ticket?.names ?? []), ...server.names]);
  for (const name of parts.keys()) if (!wanted.has(name)) parts.delete(name);
}

// To the server

function base64(buffer) {
  const bytes = new Uint8Array(buffer);
  let text = "";
  for (let start = 0; start < bytes.length; start += 8192) {
    text += String.fromCharCode(...bytes.subarray(start, start + 8192));
  }
  return btoa(text);
}

function offer(start) {
  const { owner, key = "", names, loss } = ticket;
  const some = [];
  for (let size = 0; size < OFFER_BYTES && start + some.length < names.length; size += some.at(-1).length) {
    some.push(base64(parts.get(names[start + some.length])));
  }
  send("offer", { owner, key, count: names.length, start, parts: some, loss });
  lastOffer = { start, at: Date.now() };
}

// Polling, unlike an event, cannot be missed: a request that was lost is simply made again.
function poll() {
  const { testConnectionState, testScriptState } = document.querySelector(".stApp").dataset;
  const isIdle = testScriptState === "notRunning";
  if (testConnectionState !== "CONNECTED") hasReconnected = true;
  else if (!isLoaded || !server) return;
  else if (hasReconnected) {
    // A new session would take the visitor's next click for its first run, and lose it.
    hasReconnected = false;
    if (ticket?.names.length || ticket?.loss) offer(0);
    else send("lacks", true);
  } else if (isOwed()) {
    const isWaiting = lastOffer.start === server.received && Date.now() - lastOffer.at < ANSWER_MS;
    if (isIdle && !isWaiting && !server.isRefused) offer(server.received);
  } else if (isIdle && isLacking && retriesLeft) {
    isLacking = false;
    retriesLeft -= 1;
    send("lacks", true);
  }
  if (isOwed() && !server?.isRefused) document.body.dataset.knnRestoring = label;
  else if (isIdle || document.querySelector(".stProgress")) delete document.body.dataset.knnRestoring;
}

function start() {
  queue = load().catch(() => {}).then(() => (isLoaded = true));
  if (ticket) document.body.dataset.knnRestoring = label;
  addEventListener("pagehide", () => ticket && writeTicket({ leftAt: Date.now() }));
  setInterval(poll, POLL_MS);
}

export default function ({ data, setTriggerValue }) {
  if (data.listens) [send, label] = [setTriggerValue, data.label];
  if (!queue) start();
  if (!data.listens) onWord(data);
}
