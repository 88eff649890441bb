// The microphones, which of their files are played, and what to do when one cannot be.

const EMBED = `diar report ${data.id}.${data.microphones.length ? "json" : "rttm --audio AUDIO"} --embed`;

const sound = {
  about(microphone) {
    if (microphone.dropped) return `Left out: ${microphone.dropped}`;
    const { offset_s: offset, drift_ppm: drift } = microphone;
    const pairs = data.pairs.filter((pair) => [pair.first, pair.second].includes(microphone.name));
    return [
      "Used",
      Math.abs(offset) >= 0.005 && `starts at ${offset.toFixed(2)} s`,
      drift && `clock ${Math.abs(drift).toFixed(1)} ppm ${drift > 0 ? "fast" : "slow"}`,
      microphone.inverted && "sign inverted",
      pairs.length && `in ${counted(pairs.length, "pair")}`,
    ]
      .filter(Boolean)
      .join(", ");
  },

  row(name, text, track) {
    const box = el("input", { type: "checkbox", checked: Boolean(track?.wanted), disabled: !track || track.failed });
    box.hidden = player.tracks.length < 2;
    box.style.visibility = track ? "" : "hidden";
    box.onchange = () => {
      track.wanted = box.checked;
      track.open();
      this.drawNotice();
    };
    const state = track?.failed && track.tried ? "; cannot be played" : "";
    return el(
      "tr",
      {},
      el("td", {}, el("label", { title: name }, box, name)),
      el("td", { className: "prose" }, text + state),
    );
  },

  draw() {
    const unlisted = new Set(player.tracks);
    const rows = data.microphones.map((microphone) => {
      const track = [...unlisted].find(({ name }) => name === microphone.file);
      unlisted.delete(track);
      return this.row(microphone.name, this.about(microphone), track);
    });
    for (const track of unlisted) rows.push(this.row(track.name, "Played from 0:00", track));
    $("microphones").replaceChildren(...rows);
    this.drawNotice();
  },

  drawNotice() {
    const wanted = player.tracks.filter((track) => track.wanted);
    const failed = wanted.filter((track) => track.failed);
    const names = some(failed.map((track) => track.name));
    let problem = "";
    if (!player.tracks.length) problem = "This page has no audio. Choose the recording to listen to it.";
    else if (failed.length && player.embedded)
      problem = "This browser cannot play the sound in this page, which is Opus in WebM.";
    else if (failed.some((track) => track.tried)) {
      problem = `${names} cannot be played: moved, or in a format that browsers lack, such as SPHERE. Choose the audio here, or make a page with the sound inside: ${EMBED}`;
    } else if (failed.length) problem = `This page does not know where the audio is. To listen, choose ${names}.`;
    $("silence").hidden = !problem;
    $("silence").firstChild.textContent = problem;
    const wide = wanted.find((track) => track.channels > 2);
    $("hearing").textContent = [
      player.tracks.length > 1 &&
        "You hear the ticked files, together. Where they were not recording, another stands in.",
      wide &&
        `${wide.name} has ${wide.channels} channels, and a browser may leave some out. If someone cannot be heard, run: ${EMBED}`,
      !player.tracks.length && !data.microphones.length && "The result does not say which microphones it came from.",
    ]
      .filter(Boolean)
      .join(" ");
  },

  mount() {
    for (const button of document.querySelectorAll(".choose")) button.onclick = () => $("picker").click();
    $("picker").onchange = (event) => {
      player.take([...event.target.files]);
      event.target.value = "";
    };
    on("sound", () => this.draw());
  },
};
