// Lays out the cards and starts every part.

const few = data.speakers.length <= 5;
const [left, right] = [few ? ["people", "text"] : ["text", "people"], ["score", "sound", "remarks"]];
if (few && reference.score && !data.transcript) left.push(...right.splice(1, 1)); // to even the columns out
const column = (ids) => el("div", { className: "column" }, ...ids.map($));
document.querySelector("main").replaceChildren(column(left), column(right));

readTheme();
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", () => (readTheme(), tell("view")));
speakers.restore();
reference.load();
player.load();
view.show(0, view.total);
for (const part of [timeline, overview, gestures, summary, table, sound, transcript]) part.mount();
on("sound", () => view.fitAudio());
tell("speakers");
tell("sound");
