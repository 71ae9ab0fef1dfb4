"use strict";
// The chosen layer: its tile grid, timeline, loop nest and operands.

function svg(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

/** The positions that two neighbouring tiles both touch. */
function halosOf({ spans }) {
  return spans.slice(1).map(([begin], before) => [begin, spans[before][1]]).filter(([begin, end]) => begin < end);
}

function drawGrid(grid) {
  byId("grid").replaceChildren();
  byId("grid-caption").textContent = "This layer is not cut into tiles.";
  if (!grid) return;
  const flat = { axis: "", extent: 1, tiles: 1, spans: [[0, 1]] };
  const [down, across] = grid.sides.length === 2 ? grid.sides : [flat, grid.sides[0]];
  const shownExtent = (side) => (side.spans.length < side.tiles ? Math.max(1, side.spans.at(-1)[1]) : side.extent);
  const aspect = Math.min(2.5, Math.max(0.8, shownExtent(across) / shownExtent(down)));
  const width = Math.min(330, 208 * aspect), height = width / aspect, left = 46, top = 8;
  const x = (position) => left + (width * position) / shownExtent(across);
  const y = (position) => top + (height * position) / shownExtent(down);
  const box = ([x0, x1], [y0, y1], style) =>
    svg("rect", { x: x(x0), y: y(y0), width: x(x1) - x(x0), height: y(y1) - y(y0), ...style });
  const label = (text, attributes) => svg("text", { fill: colours.muted, "text-anchor": "middle", ...attributes }, text);
  const title = (side) => side.axis && `${side.axis}: ${counted(side.tiles, "tile")}`
    + (side.spans.length < side.tiles ? `, first ${side.spans.length} shown` : "");

  const [wholeRow, wholeColumn] = [[0, shownExtent(across)], [0, shownExtent(down)]];
  const halo = { fill: colours.orange, "fill-opacity": 0.75 };
  const halos = [...halosOf(across).map((span) => box(span, wholeColumn, halo)),
    ...halosOf(down).map((span) => box(wholeRow, span, halo))];
  const eachTile = (style) => down.spans.flatMap((rows) => across.spans.map((columns) => box(columns, rows, style)));
  byId("grid").append(svg("svg", { viewBox: "0 0 390 250", preserveAspectRatio: "xMinYMin", role: "img" },
    ...eachTile({ fill: "#dcebf6" }),
    box(across.spans[0], down.spans[0], { fill: "#9cc6e4" }),
    ...halos,
    ...eachTile({ fill: "none", stroke: colours.blue, "stroke-width": 0.5 }),
    box(across.spans[0], down.spans[0], { fill: "none", stroke: colours.ink, "stroke-width": 1.5 }),
    label("0", { x: left, y: top + height + 14 }),
    label(shownExtent(across), { x: left + width, y: top + height + 14 }),
    label(title(across), { x: left + width / 2, y: top + height + 29 }),
    label("0", { x: left - 6, y: top + 8, "text-anchor": "end" }),
    label(shownExtent(down), { x: left - 6, y: top + height, "text-anchor": "end" }),
    label(title(down), { transform: `translate(12 ${top + height / 2}) rotate(-90)` })));
  byId("grid-caption").textContent = `Operand ${grid.operand}, with its first tile outlined. `
    + (halos.length > 0 ? "Halos are orange." : "It has no halos.");
}

function drawTimeline({ commands: text, commandCount, operands }) {
  const commands = text.split(" ").filter(Boolean).map(Number);
  // In the order of the simulator's command kinds.
  const kinds = ["load", "move", "compute", "store", "host"];
  const lanes = { load: "Load", move: "Load", compute: "Compute", store: "Store", host: "Host" };
  const palette = { compute: colours.blue, store: colours.green, move: colours.grey, host: colours.purple };
  const loadColours = [colours.orange, colours.red, colours.sky, colours.purple];
  const duration = largest(commands.map((start, at) => (at % 4 === 1 ? start + commands[at + 1] : 0)));
  const isWide = ([start, end]) => end - start > duration / 200;
  const datasets = new Map();
  for (let at = 0; at < commands.length; at += 4) {
    const [code, start, length, operand] = commands.slice(at, at + 4);
    const kind = kinds[code];
    const label = operand < 0 || kind === "move" ? kind : `${kind} ${operands[operand][0]}`;
    if (!datasets.has(label)) {
      const backgroundColor = palette[kind] ?? loadColours.shift() ?? colours.muted;
      datasets.set(label, {
        label, backgroundColor, pointStyle: "rect", data: [], grouped: false, minBarLength: 1.5, maxBarThickness: 38,
        borderColor: "#fff", borderSkipped: false, inflateAmount: 0,
        borderWidth: ({ raw }) => (raw && isWide(raw.x) ? { right: 0.75 } : 0),
      });
    }
    datasets.get(label).data.push({ x: [start, start + length], y: lanes[kind] });
  }
  // Short commands go on top, where long ones cannot hide them.
  for (const set of datasets.values()) set.order = sum(set.data.map(({ x }) => x[1] - x[0])) / set.data.length;
  const shown = commands.length / 4;
  byId("timeline-caption").textContent =
    `${shown < commandCount ? `The first ${shown} of its` : "Its"} ${counted(commandCount, "command")} on the first core. `
    + "Gaps are waits, or the work of other layers.";
  drawChart("timeline", {
    type: "bar",
    data: { labels: ["Load", "Compute", "Store", ...(datasets.has("host") ? ["Host"] : [])], datasets: [...datasets.values()] },
    options: {
      indexAxis: "y",
      scales: {
        x: axis("Cycles from its first command", prefixed, { min: 0, bounds: "data" }),
        y: { grid: { display: false, borderColor: colours.grey } },
      },
      plugins: { tooltip: { callbacks: {
        title: ([bar]) => bar.dataset.label,
        label: ({ raw: { x: [start, end] } }) => `${counted(end - start, "cycle")} from ${commas(start)}`,
      } } },
    },
  });
}

function loopNestText(loops) {
  const lines = loops.filter(([, , , tiles]) => tiles > 1).map(([name, extent, size, , cores]) =>
    `for ${name} in 0..${extent} step ${size}${cores > 1 ? ` on ${cores} cores` : ""}`);
  lines.push(`tile(${loops.map(([name, extent, size]) => `${name}=${Math.min(size, extent)}`).join(" ")})`);
  return lines.map((line, depth) => "  ".repeat(depth) + line).join("\n");
}

function operandTable(operands) {
  const rows = operands.map(([name, tensor, tile, halo, buffering, onChip, dram, trips, reuse]) =>
    ({ name, tensor, tile, halo, buffering, onChip, dram, trips, reuse }));
  const ifMoved = (format) => (row) => (row.dram > 0 ? format(row) : "\u2013");
  return plainTable([
    { label: "Operand", className: "text", cell: (row) => row.name },
    { label: "Tensor", className: "text", cell: (row) => row.tensor },
    { label: "Tile", className: "text", cell: (row) => row.tile, definition: "What a tile away from the edges touches." },
    { label: "Halo", className: "text", cell: (row) => (row.halo.some(Boolean) ? row.halo.join("x") : "\u2013"),
      definition: "In each dimension, the positions that the next tile touches too." },
    { label: "Kept as", className: "text", cell: (row) => row.buffering },
    { label: "On chip", cell: (row) => prefixed(row.onChip, "B", true), definition: "Scratchpad bytes of all its buffers." },
    { label: "DRAM", cell: ifMoved((row) => prefixed(row.dram, "B", true)), definition: "Payload read and written." },
    { label: "Trips", cell: ifMoved((row) => row.trips.toFixed(2)), definition: "DRAM payload over the tensor's size." },
    { label: "Reuse", cell: ifMoved((row) => prefixed(row.reuse)), definition: "Points of the loop nest for each element moved." },
  ], rows);
}

function showLayer(layer) {
  const picture = data.pictures[layer.picture];
  const overBound = (key) => layer[`lower_bound_${key}`] > 0
    ? ` (${(layer[key === "bytes" ? "dram_bytes" : key] / layer[`lower_bound_${key}`]).toFixed(2)}\u00d7 its lower bound)` : "";
  byId("chosen").hidden = false;
  byId("chosen-name").textContent = layer.name;
  byId("chosen-summary").textContent = [
    `${layer.op}, bound by ${layer.bound}: ${counted(layer.cycles, "cycle")}${overBound("cycles")}`
      + ` and ${prefixed(layer.dram_bytes, "B")} of DRAM traffic${overBound("bytes")}.`,
    layer.nodes && `It also covers ${layer.nodes}.`,
    picture && layer.nests > 1 && `The costliest of its ${commas(layer.nests)} nests is shown.`,
    !picture && "The page has room for pictures of costlier layers only: use smaug explain for this one.",
  ].filter(Boolean).join(" ");
  byId("chosen-picture").hidden = !picture;
  if (!picture) return;
  drawGrid(picture.grid);
  drawTimeline(picture);
  byId("loops").textContent = picture.operands.length > 0 ? loopNestText(picture.loops) : "on the host";
  byId("operands").replaceChildren(operandTable(picture.operands));
}
