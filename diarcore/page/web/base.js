// The page's data, and the small tools that every part uses. All times in the scripts are milliseconds.

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);

/** Text is only ever added as text, so that no name or transcript can become markup. */
function el(tag, properties = {}, ...children) {
  const { style, ...rest } = properties;
  const element = Object.assign(document.createElement(tag), rest);
  Object.assign(element.style, style);
  element.append(...children);
  return element;
}

/** The parts tell each other of "speakers", "score", "view", "time" and "sound". */
const events = new EventTarget();
const tell = (name) => events.dispatchEvent(new Event(name));
const on = (names, listener) => names.split(" ").forEach((name) => events.addEventListener(name, listener));

/** `work` runs once before the next frame, however often it was asked for. */
function eachFrame(work) {
  let asked = false;
  return () => {
    if (!asked) requestAnimationFrame(() => ((asked = false), work()));
    asked = true;
  };
}

const clamp = (value, low, high) => Math.max(low, Math.min(value, high));
const sum = (values) => values.reduce((total, value) => total + value, 0);
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;
const some = (names) => names.slice(0, 6).join(", ") + (names.length > 6 ? ` and ${names.length - 6} more` : "");
const dot = (colour) => el("span", { className: "dot", style: { background: colour } });

function percent(part, whole) {
  const share = whole ? (100 * part) / whole : 0;
  return share > 0 && share < 0.5 ? "<1%" : `${Math.round(share)}%`;
}

/** 1:05, 1:02:05 or, with one decimal, 1:05.3. */
function clock(ms, decimals = 0) {
  const seconds = Number((ms / 1000).toFixed(decimals));
  const minutes = Math.floor(seconds / 60);
  const rest = (seconds - 60 * minutes).toFixed(decimals).padStart(decimals ? 3 + decimals : 2, "0");
  if (minutes < 60) return `${minutes}:${rest}`;
  return `${Math.floor(minutes / 60)}:${String(minutes % 60).padStart(2, "0")}:${rest}`;
}

const lasting = (ms) => (ms < 59950 ? `${(ms / 1000).toFixed(ms < 100 ? 2 : 1)} s` : clock(ms));

/** A canvas's context, cleared, sharp on any screen and measured in CSS pixels. */
function surface(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) => Math.round(size * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = canvas.getContext("2d");
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, canvas.clientWidth, canvas.clientHeight);
  context.textBaseline = "middle";
  return context;
}

const theme = {};

function readTheme() {
  const style = getComputedStyle(document.body);
  for (const name of ["card", "ink", "soft", "line", "well", "error", "region", "unscored"]) {
    theme[name] = style.getPropertyValue(`--${name}`);
  }
  theme.font = style.fontFamily;
}
