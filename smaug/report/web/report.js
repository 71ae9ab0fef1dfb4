"use strict";
// The page of one run: its headline figures and tables, and the wiring between its parts.

const { total, machine } = data;

/** The layers arrive by column. */
function readLayers() {
  const columns = Object.entries(data.layers);
  let now = 0;
  return data.layers.name.map((_, at) => {
    const layer = { position: at + 1, start: now };
    for (const [key, column] of columns) layer[key] = column[at];
    now += layer.cycles;
    return layer;
  });
}

function showHeadlines(layers) {
  const { fields } = machine;
  const dataflow = { ws: "weight", os: "output", is: "input" }[fields["array.dataflow"]];
  setHeading(`${data.model} on ${fields.name}`, [
    `${counted(Number(fields.cores), "core")} at ${prefixed(machine.clockHz, "Hz")}`,
    `${fields["array.rows"]}\u00d7${fields["array.cols"]} ${dataflow}-stationary ${fields["array.kind"]} array`,
    `${binarySize(sum(machine.scratchpads.map(({ bytes }) => bytes)))} of scratchpad`,
    fields["dram.gbps"] === "inf" ? "unlimited DRAM bandwidth" : `DRAM at ${fields["dram.gbps"]} GB/s`,
    `${counted(layers.length, "layer")} planned for ${data.objective}`,
    data.precision && `timed as ${data.precision}`,
    !data.fusion && "without fusion",
  ].filter(Boolean).join("  \u00b7  "));

  const card = (label, key, remark) => headline(label, data.keys[key].definition, formatResult(key, total[key]), remark);
  const shareOfTime = (key) => percent(total[key] / (total.cycles || 1));
  byId("headlines").append(
    card("Latency", "seconds", counted(total.cycles, "cycle")),
    card("Utilization", "utilization", `${prefixed(total.macs)} MACs`),
    headline("Stalled", data.keys.stall_cycles.definition, shareOfTime("stall_cycles"),
      `${shareOfTime("compute_cycles")} compute, ${shareOfTime("host_cycles")} host`),
    card("DRAM traffic", "dram_bytes", `lower bound ${prefixed(total.lower_bound_bytes, "B")}`),
    card("Energy", "energy_joules", `${formatResult("power_watts", total.power_watts)} on average`),
    card("Area", "area_mm2", `at ${fields.process_nm} nm`));
}

function showSuggestions() {
  if (!data.suggestions) return;
  byId("suggestions").hidden = false;
  if (data.suggestions.length === 0) {
    byId("suggestions-caption").textContent = `No single change to the hardware lowers ${data.objective} by 1% or more.`;
    return;
  }
  const change = (factor) => {
    const size = percent(Math.abs(factor - 1));
    return size === "0.0%" ? "\u2013" : `${factor < 1 ? "\u2212" : "+"}${size}`;
  };
  byId("suggestions").append(plainTable([
    { label: "Change", className: "text", cell: ([key, from, to]) => [element("code", {}, key), ` ${from} \u2192 ${to}`] },
    ...[["Time", "seconds"], ["DRAM", "dram_bytes"], ["Energy", "energy_joules"], ["Area", "area_mm2"]].map(
      ([label, key], at) => ({ label, definition: data.keys[key].definition, cell: (row) => change(row[3 + at]) })),
  ], data.suggestions));
}

function layerColumns(layers) {
  const mostCycles = largest(data.layers.cycles) || 1;
  const plain = (label, key, more) => ({ label, value: (layer) => layer[key], cell: (layer) => String(layer[key]), ...more });
  const figure = (label, key, more) => plain(label, key,
    { definition: data.keys[key].definition, cell: (layer) => formatResult(key, layer[key]), ...more });
  const styled = (className, style, ...children) => element("span", { className, style }, ...children);
  return [
    plain("#", "position", { definition: `Running order, from 1 to ${layers.length}.`, startsAscending: true }),
    plain("Layer", "name", { className: "text" }),
    plain("Op", "op", { className: "text" }),
    figure("Cycles", "cycles"),
    plain("Share", "cycles", {
      definition: "The layer's cycles over the network's.",
      cell: ({ cycles }) => [percent(cycles / (total.cycles || 1)),
        styled("meter", "", styled("", `width: ${percent(cycles / mostCycles)}`))],
    }),
    figure("Stall", "stall_cycles"),
    figure("MACs", "macs"),
    figure("Utilization", "utilization"),
    figure("DRAM", "dram_bytes"),
    figure("Tiles", "tiles", { cell: ({ tiles }) => commas(tiles) }),
    figure("Energy", "energy_joules"),
    figure("Bound by", "bound", {
      className: "text", cell: ({ bound }) => [styled("swatch", `background: ${boundColours[bound]}`), bound],
    }),
  ];
}

function showReference() {
  byId("totals").append(plainTable([
    { label: "Key", className: "text", cell: ([key]) => element("code", {}, key) },
    { label: "Value", cell: ([, value]) => String(value) },
    { label: "Unit", className: "text", cell: ([key]) => data.keys[key].unit },
    { label: "Definition", className: "prose", cell: ([key]) => data.keys[key].definition },
  ], Object.entries(total)));
  byId("hardware").textContent = Object.entries(machine.fields).map((field) => field.join(" = ")).join("\n");
}

function showReport() {
  const layers = readLayers();
  const columns = layerColumns(layers);
  const choose = (layer) => {
    table.mark(layer);
    showLayer(layer);
  };
  const pick = (layer) => {
    choose(layer);
    byId("chosen").scrollIntoView({ behavior: "smooth", block: "nearest" });
  };
  const table = new SortableTable(byId("layers"), columns, layers, pick);
  table.sortBy(columns.findIndex(({ label }) => label === "Cycles"));
  byId("filter").oninput = ({ target }) =>
    table.filter(({ name, op }) => `${name} ${op}`.toLowerCase().includes(target.value.toLowerCase()));

  showHeadlines(layers);
  showSuggestions();
  showReference();
  drawTime(layers, pick);
  drawRoofline(layers, pick);
  drawParts("traffic", Object.entries(data.traffic), "B", colours.orange);
  drawParts("energy", Object.entries(total).map(([key, joules]) => [key.match(/^energy_(.+)_joules$/)?.[1], joules])
    .filter(([part]) => part), "J", colours.green);
  drawOccupancy(layers);
  if (layers.length > 0) choose(table.rows[0]);
}

showReport();
