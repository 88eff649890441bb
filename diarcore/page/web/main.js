// Lays out the cards and starts every part.

const columns =
  data.transcript || !reference.score || data.speakers.length > 5
    ? [
        ["text", "people"],
        ["score", "sound", "remarks"],
      ]
    : [
        ["text", "people", "sound"],
        ["score", "remarks"],
      ];
document
  .querySelector("main")
  .replaceChildren(...columns.map((ids) => el("div", { className: "column" }, ...ids.map($))));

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
